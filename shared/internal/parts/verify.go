package parts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/invocation"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// verification is the engine's reading of the bundles that it has not read before.
type verification struct {
	*Assembly
	engine *trino.Client
	table  trino.Name
	// ran is told of each statement.
	ran func(string)
}

// Verify proves that the engine reads each new bundle as it was written. The error may be ErrLearned.
func (a *Assembly) Verify(ctx context.Context, engine *trino.Client, table trino.Name, ran func(statement string)) error {
	const packsAtOnce = 8
	v, advance := verification{a, engine, table, ran}, record.Advance{Stage: verifying, Done: len(a.plan.members), Total: len(a.plan.members)}
	var packs []record.Bundle
	var steps [][]record.Bundle
	for _, b := range a.bundles {
		switch {
		case b.Verified || b.Content.Rows == 0:
			continue
		case b.InPlace:
			steps = append(steps, []record.Bundle{b})
		default:
			packs = append(packs, b)
		}
		advance.Done -= len(b.Parts)
	}
	for _, step := range slices.AppendSeq(steps, slices.Chunk(packs, packsAtOnce)) {
		check, ids := v.packs, make([]string, len(step))
		if step[0].InPlace {
			check = v.inPlace
		}
		for i, b := range step {
			ids[i], advance.Done = b.ID, advance.Done+len(b.Parts)
		}
		if err := check(ctx, step); err != nil {
			return refusal.At(refusal.StageVerify, err)
		}
		if err := a.w.db().SetVerified(ctx, ids); err != nil {
			return err
		}
		invocation.Advanced(ctx, advance)
	}
	return nil
}

func (v verification) run(ctx context.Context, plan trino.Plan) error {
	v.ran(plan.Verify)
	return v.engine.Verify(ctx, plan)
}

func (v verification) packs(ctx context.Context, packs []record.Bundle) error {
	err := v.run(ctx, trino.PackCheck(v.plan.layout, v.table, packs))
	for i := 0; err != nil && i < len(packs); i++ {
		if _, lost := v.w.files.Store.Stat(ctx, objectIn(v.sets, packs[i].ID, packName)); lost != nil { // which is no fault of the version
			return errors.Join(fmt.Errorf("a pack cannot be read: %v", lost), v.w.db().ForgetBundles(ctx, packs[i].ID)) //nolint:errorlint // it is not the version that has changed
		}
	}
	return err
}

// inPlace reads the small parts of a bundle whole, as far as its budget goes, and the start of a few large ones.
func (v verification) inPlace(ctx context.Context, bundle []record.Bundle) error {
	const wholeBytes, mostSampled = 256 << 20, 4
	members, err := v.w.membersOf(ctx, bundle[0].Parts)
	if err != nil {
		return err
	}
	var whole, sampled []*member
	var bytes int64
	seen := map[record.DocumentID]bool{}
	for _, m := range members {
		switch {
		case m.Rows == 0:
			continue
		case m.Sample == m.Rows && bytes+m.Size <= wholeBytes:
			whole, bytes = append(whole, m), bytes+m.Size
		case !seen[m.Shape] || len(sampled) < mostSampled:
			sampled = append(sampled, m)
		}
		seen[m.Shape] = true
	}
	err = v.parts(ctx, bundle[0].ID, whole)
	for i := 0; err == nil && i < len(sampled); i++ {
		err = v.parts(ctx, bundle[0].ID, sampled[i:i+1])
	}
	return err
}

// parts halves those that the engine misreads until it has each one that is at fault.
func (v verification) parts(ctx context.Context, bundle string, members []*member) error {
	if len(members) == 0 {
		return nil
	}
	var rows int64
	keys := make([]string, len(members))
	for i, m := range members {
		keys[i], rows = m.Key, rows+m.Sample
	}
	err := v.run(ctx, trino.PartCheck(v.plan.layout, v.table, bundle, keys, rows, members[0].Sample == members[0].Rows))
	if err == nil {
		return nil
	}
	// The engine cannot pin an ETag, so it may have read something newer than was studied.
	for _, m := range members {
		if _, changed := v.w.files.Store.Check(ctx, files.PartObject(v.w.file, *m.StudiedPart)); changed != nil {
			return changed
		}
	}
	refused := refusal.In(err)
	switch {
	case refused == nil || refused.Code != trino.CodeMismatch:
		return err
	case len(members) == 1:
		return v.w.learn(ctx, members[0], badPart(refused.Code, "Write it again. "+offerCopy, "%s", refused.Cause))
	}
	first := v.parts(ctx, bundle, members[:len(members)/2])
	if first != nil && !errors.Is(first, ErrLearned) {
		return first
	}
	if second := v.parts(ctx, bundle, members[len(members)/2:]); second != nil {
		return second
	}
	if first == nil { // it was not the parts' fault
		return fmt.Errorf("the engine failed only once: %v", err) //nolint:errorlint // it is no refusal
	}
	return first
}
