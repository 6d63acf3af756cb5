package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tablemount/tablemount/shared/internal/parts"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

const codeNoFolders refusal.Code = "folders_not_set_up"

func requireFolderCatalog(conn *Connection) error {
	if conn.FolderCatalog == "" {
		return notSetUp(conn, "It has no folder_catalog.")
	}
	return nil
}

func notSetUp(conn *Connection, why string) error {
	return refusal.New(refusal.Conflict, codeNoFolders, fmt.Sprintf("The connection %s cannot hold a table over a folder of parts. %s", conn.Name, why),
		"Ask an administrator to name an Iceberg catalog as its folder_catalog, to set iceberg.register-table-procedure.enabled=true there, "+
			"and to allow the registrar the procedures register_table and unregister_table. tablemount doctor checks all three.")
}

func (r *Registry) isBesideOthers(ctx context.Context, file record.File, v record.Version) (bool, error) {
	if !file.IsDropFolder() || file.IsSet() {
		return false, nil
	}
	return r.DB.HasOtherKeys(ctx, file.ID, v.SourceKey)
}

// Backfill is the work on one version of a folder, which other workers can join.
type Backfill struct {
	Reading string `json:"reading"`
	Version int    `json:"version"`
}

// AssistBackfill does whatever of it nobody else is doing.
func (r *Registry) AssistBackfill(ctx context.Context, job Backfill) error {
	return parts.Assist(ctx, r.Files, r.Log, parts.Job(job))
}

// shed takes the parts in place that S3 no longer holds out of a table that stays on its version, since every query would fail on them.
func (p *pass) shed(ctx context.Context, reg record.Registration) error {
	if reg.Served.Set.InPlace == 0 {
		return nil
	}
	now, err := p.DB.Registration(ctx, reg.ID) // most often it has just moved
	if errors.Is(err, postgres.ErrNotFound) || (err == nil && now.Version == p.trail.File.Head) {
		return nil
	} else if err != nil {
		return err
	}
	if due, err := p.DB.ReadsWhatIsGone(ctx, now.Served.Set.Bundles); !due || err != nil {
		return err
	}
	return p.salvage(ctx, now.TableKey, now.Backing)
}

// salvage publishes the version that a backing table is of again, unless the view has left that table. What holds a later version back still does.
func (p *pass) salvage(ctx context.Context, key record.TableKey, backing string) error {
	err := p.withSlot(ctx, claim{key: key, within: p.lock}, func(ctx context.Context, s *slot) error {
		if s.holder == nil || s.holder.Backing != backing || s.holder.Lost {
			return nil
		}
		reg := s.holder.Registration
		v, err := p.DB.Version(ctx, p.fileID, reg.Version)
		if err != nil {
			return err
		}
		o := followOffer(reg, v)
		o.salvage, o.staysThrough = true, reg.Served.StaysThrough
		if _, err = p.publish(ctx, s, o); err != nil || reg.FollowError == reg.Served.Shortfall().Reason {
			return err
		}
		return p.lock.SetFollowError(ctx, reg.ID, reg.FollowError, reg.Progress)
	})
	if refusal.In(err) != nil { // its connection takes no changes
		p.Log.WarnContext(ctx, "a table reads what is gone", "table", viewOf(key).String(), "error", err)
		return nil //nolint:nilerr // trying again would not help
	}
	return err
}

// checkSets deletes what was written for folders and is not needed, and replaces what a table needs and S3 has lost.
func (s *sweep) checkSets(ctx context.Context) error {
	keeping := postgres.CopyKeeping{Grace: s.Config.Timing.BackingGrace, Retention: s.Config.Timing.CopyRetention}
	due, err := s.DB.FoldersWithUnneededWork(ctx, keeping)
	if err != nil {
		return err
	}
	each(ctx, s, due, func(id string) {
		s.note(ctx, s.withFile(ctx, id, postgres.NoWait, func(ctx context.Context, lock *postgres.Lock) error {
			return lock.ForgetUnneededWork(ctx, id, keeping)
		}), nil)
	})
	live, err := s.DB.LiveSets(ctx)
	if err != nil {
		return err
	}
	left, err := s.DB.LeftBundles(ctx)
	if err != nil {
		return err
	}
	objects, err := s.Files.DeleteStraySets(ctx)
	if err != nil {
		return err
	}
	for _, bundle := range left {
		if objects[bundle.ID] < parts.ObjectsOfBundle(bundle.InPlace) {
			s.note(ctx, s.DB.ForgetBundles(ctx, bundle.ID), nil)
		}
	}
	each(ctx, s, live, func(set postgres.LiveSet) {
		lost := slices.Concat(
			slices.DeleteFunc(set.Packed, func(id string) bool { return objects[id] >= parts.ObjectsOfBundle(false) }),
			slices.DeleteFunc(set.InPlace, func(id string) bool { return objects[id] >= parts.ObjectsOfBundle(true) }))
		if len(lost) > 0 || objects[set.Name] < parts.ObjectsOfBacking {
			s.note(ctx, s.replaceLost(ctx, set, lost), nil)
		}
	})
	return s.DB.ForgetOldSets(ctx, max(keeping.Retention, keeping.Grace))
}

func (s *sweep) replaceLost(ctx context.Context, set postgres.LiveSet, lost []string) error {
	return s.withFile(ctx, set.FileID, s.patience, func(ctx context.Context, lock *postgres.Lock) error {
		if err := s.DB.ForgetBundles(ctx, lost...); err != nil {
			return err
		}
		p := s.newPass(lock, set.FileID)
		return p.untilSteady(ctx, func(ctx context.Context) error {
			if p.trail.File.Deleted {
				return nil
			}
			return p.salvage(ctx, set.TableKey, set.Name)
		})
	})
}
