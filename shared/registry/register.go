package registry

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/metrics"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// registering is one call of Register.
type registering struct {
	caller auth.Caller
	conn   *Connection
	reg    record.Registration
	event  record.AuditEvent
	// repairedFrom is the version that this call corrected, or 0.
	repairedFrom int
	replaced     bool
}

// Register makes the current version of a file a table. Asking again for what is already
// there changes nothing, and a registration keeps its id while it keeps its file and name.
func (r *Registry) Register(ctx context.Context, caller auth.Caller, ref files.Ref, req Request) (Table, error) {
	job := &registering{caller: caller, event: record.AuditEvent{
		Action: record.ActionRegister, Actor: caller.Address, File: ref.String(), Connection: req.Connection,
	}}
	err := r.register(ctx, job, ref, req)
	r.Audit.Record(ctx, job.event, err)
	if refused := refusal.In(err); refused != nil && refused.Kind == refusal.BadFile {
		r.Metrics.Emit(metrics.Refusals, 1)
	}
	if err != nil && job.event.Repaired != "" {
		err = &refusal.AfterRepair{Repaired: job.event.Repaired, Err: err}
	}
	if err != nil {
		return Table{}, err
	}
	listed, err := r.DB.Registration(ctx, job.reg.ID)
	if errors.Is(err, postgres.ErrNotFound) {
		return Table{}, refusal.New(refusal.Conflict, "superseded", "The table was registered, and at once replaced or dropped by another call.", "Register it again.")
	}
	if err != nil {
		return Table{}, err
	}
	table := r.table(caller, listed)
	if job.event.Repaired != "" {
		table.Repaired = job.event.Repaired
	}
	if job.replaced {
		table.Notes = append(table.Notes, r.noticeLost(ctx, job.conn.Name)...)
	}
	return table, nil
}

func (r *Registry) register(ctx context.Context, job *registering, ref files.Ref, req Request) error {
	file, err := r.Files.ResolveReadable(ctx, job.caller, ref)
	if err != nil {
		return err
	}
	if job.conn, err = r.Grants().writableFor(job.caller, req.Connection); err != nil {
		return err
	}
	job.reg = record.Registration{ID: record.NewID(), FileID: file.ID, FileKind: file.Kind, Owner: job.caller.Address}
	if job.reg.Settings, err = req.settings(); err != nil {
		return err
	}
	if job.reg.TableKey, err = r.keyFor(ctx, job.caller, job.conn, req.TableName, file); err != nil {
		return err
	}
	job.event.Table = viewOf(job.reg.TableKey).String()

	return r.withFile(ctx, file.ID, 0, func(ctx context.Context, lock *postgres.Lock) error {
		p := r.newPass(lock, file.ID)
		err := p.untilSteady(ctx, func(ctx context.Context) error {
			return r.withSlot(ctx, claim{key: job.reg.TableKey, within: lock}, func(ctx context.Context, s *slot) error {
				defer func() { job.event.Statements = append(job.event.Statements, s.statements...) }()
				return p.register(ctx, s, job)
			})
		})
		if errors.Is(err, postgres.ErrNotFound) {
			return files.NotFound()
		}
		if p.trail.File.ID != "" && p.trail.File.Head != file.Head {
			// The other tables over the file follow a version that this call found or wrote.
			if _, err := p.reconcile(ctx); err != nil {
				r.Log.WarnContext(ctx, "other tables did not follow", "file", file.Reference(), "error", err)
			}
		}
		return err
	})
}

// register checks everything that can refuse, and then repairs or publishes.
func (p *pass) register(ctx context.Context, s *slot, job *registering) error {
	for _, v := range p.trail.Versions {
		if job.repairedFrom != 0 && v.Provenance.RepairOf == job.repairedFrom {
			job.event.Repaired = files.ChangeSummary(v)
		}
	}
	head, exists := p.trail.Head()
	switch {
	case p.trail.File.Deleted:
		return files.NotFound()
	case !exists:
		return files.Empty(p.trail.File)
	case head.MissingSince != nil:
		return files.Missing(head)
	}
	job.event.Version = head.Number

	if unchanged, err := s.admit(ctx, job, head); unchanged || err != nil {
		return err
	}
	if err := p.requireAlone(ctx, s.conn, head); err != nil {
		return err
	}
	rep, err := p.read(ctx, job.reg, head)
	if err != nil {
		return err
	}
	if refused := rep.Refusal(); refused != nil {
		if !refused.Repairable || !job.reg.Settings.Repair || (job.repairedFrom != 0 && head.Provenance.RepairOf == job.repairedFrom) {
			return refused
		}
		if err := p.Files.SaveRepair(ctx, p.lock, p.trail.File, head, p.options(job.reg, head), job.reg); err != nil {
			return err
		}
		job.repairedFrom, job.event.Repaired = head.Number, "Saved a corrected version of this file."
		return errLookAgain
	}

	publication := publicationOf(job.reg, head, rep)
	publication.registration = &job.reg
	job.replaced = s.holder != nil
	if err := s.publish(ctx, publication); err != nil {
		return err
	}
	job.event.RegistrationID = job.reg.ID
	return nil
}

// admit decides whether the caller may have the name, and reports when it already serves what is asked.
func (s *slot) admit(ctx context.Context, job *registering, head record.Version) (unchanged bool, err error) {
	held := s.holder
	if held != nil && !job.caller.Controls(held.Owner) {
		return false, refusal.New(refusal.Conflict, "name_taken", fmt.Sprintf("%s is registered by %s.", s.view(), held.Owner),
			"Choose another table_name, or ask them to unregister it.")
	}
	occupant, err := s.occupant(ctx)
	if err != nil {
		return false, err
	}
	if err := s.requireOurs(occupant); err != nil || held == nil || held.FileID != job.reg.FileID {
		return false, err
	}
	job.reg.ID, job.event.RegistrationID = held.ID, held.ID
	same := held.Owner == job.reg.Owner && held.Version == head.Number && held.FollowError == "" && !held.Lost &&
		reflect.DeepEqual(held.Settings, job.reg.Settings)
	if !same {
		return false, nil
	}
	return s.intact(ctx, occupant)
}
