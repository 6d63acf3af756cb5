package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// sentMarker is the ready marker of an uploaded folder, which the service itself takes away and puts back.
const sentMarker = "_SENT"

// AddFolder records an empty resource whose versions are sets of uploaded parts.
func (f *Files) AddFolder(ctx context.Context, caller auth.Caller, name string) (Description, error) {
	if err := checkName(name); err != nil {
		return Description{}, err
	}
	id := record.NewID()
	file, err := f.DB.AddFile(ctx, record.File{
		ID: id, Kind: record.Resource, Name: name, Owner: caller.Address, Persona: caller.Persona, Bucket: f.Config.Storage.Bucket,
		Key: ownPrefix(record.Resource, id) + "parts/", Match: EveryKey, Folder: record.Folder{Mode: record.All, ReadyMarker: sentMarker},
	})
	return describe(file, record.Version{}), err
}

// ResolveFolder is Resolve for a folder that was uploaded.
func (f *Files) ResolveFolder(ctx context.Context, caller auth.Caller, ref Ref) (record.File, error) {
	file, err := f.resolveOwn(ctx, caller, ref)
	if err == nil && !file.IsSet() {
		err = refusal.New(refusal.Conflict, "not_folder", "This is one file, not a folder of parts.", "Write a new version of it instead.")
	}
	return file, err
}

// SentListing is a page of an uploaded folder's files, by key.
type SentListing struct {
	Parts []postgres.SentPart `json:"parts"`
	Match string              `json:"match,omitempty" doc:"As its sender last gave it"`
	Total int                 `json:"total"`
	record.Page
}

// SentParts lets a client see which of its files it need not send again.
func (f *Files) SentParts(ctx context.Context, caller auth.Caller, ref Ref, page record.Page) (SentListing, error) {
	listing := SentListing{Page: page.Bounded()}
	file, err := f.ResolveFolder(ctx, caller, ref)
	if err == nil {
		listing.Parts, listing.Total, err = f.DB.SentParts(ctx, file.ID, listing.Page)
	}
	if err == nil {
		listing.Match, err = f.DB.SentMatch(ctx, file.ID)
	}
	return listing, err
}

// PartChanges put uploads into a folder, and take files out of it.
type PartChanges struct {
	Put    []PartUpload `json:"put,omitempty" maxItems:"200"`
	Remove []string     `json:"remove,omitempty" maxItems:"200" doc:"Keys below the folder"`
	Match  string       `json:"match,omitempty" maxLength:"1024" doc:"The pattern by which the sender chose the files, kept for its next run; it is not checked"`
	More   bool         `json:"more,omitempty" doc:"Further changes follow. None counts until a call without this, and then all do at once"`
}

// PartUpload is an upload that was started with the folder's reference, and whose bytes have been sent.
type PartUpload struct {
	Key    string `json:"key" doc:"Below the folder, such as day=2026-01-31/orders.csv"`
	Upload string `json:"upload" doc:"The upload's id"`
	SHA256 string `json:"sha256" pattern:"^[0-9a-f]{64}$" doc:"To be listed with the part; it is not checked"`
}

func (c PartChanges) String() string {
	return fmt.Sprintf("Parts: %d put, %d removed.", len(c.Put), len(c.Remove))
}

func (c PartChanges) keys() []string {
	keys := slices.Clone(c.Remove)
	for _, put := range c.Put {
		keys = append(keys, put.Key)
	}
	return keys
}

// CheckPartKey refuses a key that an uploaded folder cannot have.
func CheckPartKey(key string) error {
	const most = maxKeyBytes - 64 // for the folder's own
	switch {
	case !printable(key) || strings.Contains(key, `\`):
		return refusal.Invalid("The key %.200q has a backslash or a control character, or is not UTF-8. Rename the file, or leave it out.", key)
	case len(key) > most || slices.ContainsFunc(strings.Split(key, "/"), func(name string) bool { return checkName(name) != nil }):
		return refusal.Invalid("The key %.200q is not a path below the folder, of up to %d bytes.", key, most)
	}
	return nil
}

func checkPartKeys(file record.File, keys []string) error {
	for i, key := range keys {
		switch err := CheckPartKey(key); {
		case err != nil:
			return err
		case !isPart(file, key):
			return refusal.Invalid("The key %q would be ignored, as every name that starts with . or _ is.", key)
		case slices.Contains(keys[:i], key):
			return refusal.Invalid("The key %q is given twice.", key)
		}
	}
	return nil
}

// ChangeParts applies changes to an uploaded folder, whose lock the caller holds. They count from the first Sync after
// a call without More. Repeating a call changes nothing more.
func (f *Files) ChangeParts(ctx context.Context, lock *postgres.Lock, file record.File, changes PartChanges, commit Commit) error {
	if err := checkPartKeys(file, changes.keys()); err != nil {
		return err
	}
	uploads, err := f.uploadsFor(ctx, file, changes)
	if err != nil {
		return err
	}
	if changes.Match != "" {
		if err := f.DB.SetSentMatch(ctx, file.ID, changes.Match); err != nil {
			return err
		}
	}
	if len(uploads)+len(changes.Remove) > 0 {
		if err := f.applyParts(ctx, lock, file, uploads, changes.Remove, commit); err != nil {
			return err
		}
	}
	if changes.More {
		return nil
	}
	return refusal.At(refusal.StageWriteFile, f.Store.Put(ctx, file.Bucket, file.Key+sentMarker, "", strings.NewReader("")))
}

// Commit hands a change's audit event to the write that records the change.
type Commit func(ctx context.Context, write func(record.AuditEvent) error) error

// stagedPart is an upload that is whole.
type stagedPart struct {
	postgres.SentPart
	upload record.Upload
	object objectstore.Object
}

// uploadsFor leaves out those that an earlier call has put in place.
func (f *Files) uploadsFor(ctx context.Context, file record.File, changes PartChanges) ([]stagedPart, error) {
	sent, err := f.DB.SentPartsAt(ctx, file.ID, changes.keys())
	if err != nil {
		return nil, err
	}
	staged := make([]stagedPart, len(changes.Put))
	err = inParallel(ctx, len(staged), func(ctx context.Context, i int) (err error) {
		part := stagedPart{SentPart: postgres.SentPart{Key: changes.Put[i].Key, SHA256: changes.Put[i].SHA256}}
		part.upload, err = f.DB.Upload(ctx, changes.Put[i].Upload)
		switch unknown := errors.Is(err, postgres.ErrNotFound) || (err == nil && part.upload.FileID != file.ID); {
		case unknown && slices.Contains(sent, part.SentPart):
			return nil
		case unknown:
			return uploadNotFound()
		case err == nil:
			part.object, err = f.staged(ctx, part.upload)
		}
		staged[i] = part
		return err
	})
	return slices.DeleteFunc(staged, func(p stagedPart) bool { return p.Key == "" }), err
}

func (f *Files) applyParts(ctx context.Context, lock *postgres.Lock, file record.File, staged []stagedPart, removed []string, commit Commit) error {
	// Until a key is in place it has no hash, so that a client sends it again whichever content it wants there.
	var sent, unsure []postgres.SentPart
	for _, p := range staged {
		sent, unsure = append(sent, p.SentPart), append(unsure, postgres.SentPart{Key: p.Key})
	}
	for _, key := range removed {
		unsure = append(unsure, postgres.SentPart{Key: key})
	}
	if err := lock.SetSentParts(ctx, file.ID, unsure, nil); err != nil {
		return err
	}
	// A hidden object keeps the folder from looking finished and empty while the marker is away.
	err := f.Store.Put(ctx, file.Bucket, file.Key+sentMarker+"_ONCE", "", strings.NewReader(""))
	if err == nil {
		err = f.Store.Delete(ctx, file.Bucket, file.Key+sentMarker)
	}
	if err == nil {
		err = inParallel(ctx, len(removed), func(ctx context.Context, i int) error { return f.Store.Delete(ctx, file.Bucket, file.Key+removed[i]) })
	}
	if err == nil {
		err = inParallel(ctx, len(staged), func(ctx context.Context, i int) error {
			o := staged[i].object
			return f.copyStaged(ctx, record.Arrival{Key: file.Key + staged[i].Key, Size: o.Size, StagedKey: o.Key, StagedETag: o.ETag})
		})
	}
	if err != nil {
		return refusal.At(refusal.StageWriteFile, err)
	}
	if err := commit(ctx, func(e record.AuditEvent) error { return lock.Recording(e).SetSentParts(ctx, file.ID, sent, removed) }); err != nil {
		return err
	}
	// The record goes first: a repeat must not find an upload without its bytes. The bucket's own rule is for what a failure leaves.
	return inParallel(ctx, len(staged), func(ctx context.Context, i int) error {
		return cmp.Or(f.DB.ForgetUpload(ctx, staged[i].upload.ID), f.discardStaged(ctx, staged[i].upload))
	})
}

// inParallel runs a step for each index, with as many at a time as suits small requests to S3.
func inParallel(ctx context.Context, count int, step func(context.Context, int) error) error {
	const requests = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for i := range count {
		group.Go(func() (err error) {
			defer refusal.Recover(&err)
			return step(ctx, i)
		})
	}
	return group.Wait()
}
