package parts

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/lake"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// The objects of a bundle, in its directory.
const (
	packName     = "rows.parquet"
	manifestName = "manifest.avro"
)

func objectIn(sets objectstore.Folder, directory, name string) objectstore.Object {
	return objectstore.Object{Bucket: sets.Bucket, Key: sets.Sub(directory).Prefix + name}
}

// writeAll makes whole the bundles that are not.
func (w *Workshop) writeAll(ctx context.Context, bundles []record.Bundle) error {
	var tasks []task
	total := 0
	for _, b := range bundles {
		if total += len(b.Parts); b.Content == nil {
			tasks = append(tasks, task{lock: "bundle:" + b.ID, parts: len(b.Parts), do: func(ctx context.Context, lock *postgres.Lock) error { return w.write(ctx, lock, b.ID) }})
		}
	}
	return w.share(ctx, writing, tasks, total)
}

// bundling is the writing of one bundle.
type bundling struct {
	*Workshop
	record.Bundle
	sets    objectstore.Folder
	layout  record.Layout
	members []*member // as in Parts
	// carriers are the packs that rows are taken from.
	carriers map[string]*carrier
}

func (w *Workshop) write(ctx context.Context, lock *postgres.Lock, id string) error {
	b, err := w.beginBundling(ctx, id)
	if err != nil || b.Content != nil {
		return err
	}
	content, err := b.writeObjects(ctx)
	if errors.Is(err, objectstore.ErrChanged) || errors.Is(err, ErrLearned) { // it can never be written as it was announced
		return cmp.Or(w.db().ForgetBundles(ctx, id), err)
	} else if err != nil {
		return err
	}
	return lock.FinishBundle(ctx, id, content)
}

func (w *Workshop) beginBundling(ctx context.Context, id string) (*bundling, error) {
	found, err := w.db().Bundles(ctx, id)
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, ErrLearned) // another worker gave it up
	}
	b := &bundling{Workshop: w, Bundle: found[0], carriers: map[string]*carrier{}}
	if b.Content != nil {
		return b, nil
	}
	if b.sets, err = w.files.SetsOf(ctx, w.file.ID); err != nil {
		return nil, err
	}
	if b.members, err = w.membersOf(ctx, b.Parts); err != nil {
		return nil, err
	}
	var sources []record.Bundle
	if from := slices.Compact(slices.Sorted(slices.Values(b.CarriedFrom))); !slices.Equal(from, []string{""}) {
		if sources, err = w.db().Bundles(ctx, from...); err != nil {
			return nil, err
		}
	}
	layouts, err := w.layoutsOf(ctx, append(sources, b.Bundle))
	b.layout = layouts[b.Layout]
	for _, source := range sources {
		b.carriers[source.ID] = &carrier{Bundle: source, columns: byKey(layouts[source.Layout])}
	}
	return b, err
}

// membersOf returns parts in the order of their ids' list.
func (w *Workshop) membersOf(ctx context.Context, ids []int64) ([]*member, error) {
	parts, err := w.db().Parts(ctx, w.reading.ID, ids)
	if err != nil {
		return nil, err
	}
	shapes, err := w.shapesOf(ctx, parts)
	byID, members := make(map[int64]*member, len(parts)), make([]*member, len(ids))
	for i := range parts {
		byID[parts[i].ID] = &member{StudiedPart: &parts[i], shape: shapes[parts[i].Shape]}
	}
	for i, id := range ids {
		members[i] = byID[id]
	}
	return members, err
}

func (b *bundling) writeObjects(ctx context.Context) (content record.BundleContent, err error) {
	constants := make([]lake.Constants, len(b.members))
	var data []lake.SetFile
	for i, m := range b.members {
		if m.Rows > 0 {
			constants[i], content.Rows = constantsOf(m.Key, m.shape, b.reading.Reading, b.layout.Constants()), content.Rows+m.Rows
			data = append(data, lake.SetFile{URI: files.PartObject(b.file, *m.StudiedPart).URI(), Size: m.Size, Rows: m.Rows, Constants: constants[i : i+1]})
		}
	}
	if content.Rows == 0 {
		return content, nil
	}
	if !b.InPlace {
		if err := b.writePack(ctx, constants, &content); err != nil {
			return content, err
		}
		data = []lake.SetFile{{
			URI: objectIn(b.sets, b.ID, packName).URI(), Size: content.PackBytes, Rows: content.Rows,
			Constants: slices.DeleteFunc(constants, func(c lake.Constants) bool { return c == nil }),
		}}
	}
	var manifest []byte
	if manifest, content.Manifest, err = lake.SetManifest(b.layout, b.Bundle, data); err != nil {
		return content, err
	}
	return content, b.put(ctx, objectIn(b.sets, b.ID, manifestName), manifest)
}

func (w *Workshop) put(ctx context.Context, o objectstore.Object, content []byte) error {
	return refusal.At(refusal.StageWriteFile, w.files.Store.Put(ctx, o.Bucket, o.Key, "", bytes.NewReader(content)))
}

// learn records a part's fault, which only showed once its values were read.
func (w *Workshop) learn(ctx context.Context, m *member, fault *refusal.Refusal) error {
	study := m.Study
	study.Problem = fault
	return cmp.Or(w.db().SaveStudies(ctx, w.reading.ID, []record.Study{study}, nil), ErrLearned)
}

// learnInexact records that a DOUBLE would change a number in a part's column, which makes that text.
func (w *Workshop) learnInexact(ctx context.Context, m *member, column int) error {
	shape, study, documents := *m.shape, m.Study, postgres.Documents{}
	if shape.Columns = slices.Clone(shape.Columns); shape.Columns[column].Inexact || m.Gone {
		return w.learn(ctx, m, badPart("incompatible_types", "Give the column one type in every part.",
			"Its column %q has a number that the DOUBLE of other parts would change.", shape.Columns[column].Name))
	}
	shape.Columns[column].Inexact = true
	study.Shape = document(documents, shape)
	return cmp.Or(w.db().SaveStudies(ctx, w.reading.ID, []record.Study{study}, documents), ErrLearned)
}
