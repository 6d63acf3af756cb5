package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/internal/parts"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

// staged is an offer that has been admitted, behind a backing table that no view reads yet.
type staged struct {
	admission.Candidate
	served  record.Served
	backing record.Backing
	// occupant is what stood under the name meanwhile.
	occupant trino.Occupant
}

func (p *pass) submission(o offer) admission.Submission {
	s := o.submission(p.trail.File)
	s.Lock = p.lock
	return s
}

// stage admits an offer behind a new backing table. After a failure there is none, and the candidate is as far as it came.
func (p *pass) stage(ctx context.Context, s *slot, o offer) (st staged, err error) {
	if o.reg.Settings.Checks.MaxRowChange != nil && o.version.Number < o.reg.Version {
		if o.familiar, err = p.DB.WasPublished(ctx, o.reg.ID, o.version.Number); err != nil {
			return st, err
		}
	}
	for err = parts.ErrLearned; errors.Is(err, parts.ErrLearned); {
		st, err = p.stageOnce(ctx, s, o)
	}
	return st, err
}

func (p *pass) stageOnce(ctx context.Context, s *slot, o offer) (st staged, err error) {
	st.backing = record.Backing{TableKey: s.key, Name: s.prefix + record.NewID()[:12], BackingSchema: s.conn.BackingSchema, Iceberg: s.conn.icebergFor(p.trail.File)}
	var announced bool
	var breach error
	var occupant func() (trino.Occupant, error)
	st.Candidate, _, err = p.pipeline.Admit(ctx, p.submission(o), admission.Stage{
		Engine: s.conn.registrar, Table: tableOf(st.backing), Ran: s.note,
		Judge: func(c admission.Candidate) (err error) {
			if st.served, err = o.judge(c); !o.reg.Settings.Checks.IsZero() { // accept would override those too, so the hold must name them
				breach, err = err, nil
			}
			return err
		},
		Create: func(ctx context.Context, c admission.Candidate, plan trino.Plan) error {
			if st.backing.Copy = c.Copy.Key; c.Copy.Key != "" {
				st.served.Copy = c.Copy.URI()
			} else if c.Set != nil {
				st.backing.Set = &st.served.Set.BackingSet
			}
			st.backing.CreateTable, st.backing.ViewBody = plan.CreateTable, plan.SelectInOrder(st.served.Columns)
			if o.follows {
				st.backing.Move = &record.Move{Version: o.version.Number, Served: st.served}
			}
			occupant = s.lookAhead(ctx)
			if err := s.lock.AddBacking(ctx, st.backing); err != nil {
				return err
			}
			announced = true
			return s.createBacking(ctx, c, st.backing)
		},
	})
	if refused := refusal.In(breach); refused != nil && !isPlatformFailure(err) {
		err = st.Failed.Beside(refused)
	}
	if occupant != nil {
		var unseen error
		st.occupant, unseen = occupant()
		err = cmp.Or(err, unseen, s.requireOurs(st.occupant))
	}
	if !o.follows {
		st.served.Waived = st.Failed.Told(false)
	}
	switch refused := refusal.In(err); {
	case err == nil || !announced:
	case refused != nil && (refused.Code == refusal.CodeCheckFailed || breach != nil): // for its diff, and for accepting it after its key has been overwritten
		s.cleanUp(ctx, func(ctx context.Context) error { return s.lock.KeepHeld(ctx, st.backing) })
		s.unstage(ctx, st)
	case refused != nil && refused.Code == codeNoFolders: // the engine would not unregister it either
		s.cleanUp(ctx, func(ctx context.Context) error { return p.DB.ForgetBacking(ctx, st.backing.Name) })
	default:
		s.unstage(ctx, st)
	}
	return st, err
}

func (s *slot) createBacking(ctx context.Context, c admission.Candidate, backing record.Backing) error {
	if c.Set != nil {
		if err := c.Set.WriteMetadata(ctx, tableOf(backing)); err != nil {
			return err
		}
	}
	err := s.create(ctx, refusal.StageCreateTable, tableOf(backing), backing.CreateTable)
	if c.Set != nil && trino.CannotRegister(err) {
		return notSetUp(s.conn, "Trino says: "+trino.Complaint(err)+".")
	}
	return err
}

// lookAhead looks at the name while the backing table is created, which mostly waits for the metastore. Verification needs the processor.
func (s *slot) lookAhead(ctx context.Context) func() (trino.Occupant, error) {
	occupant := sync.OnceValues(func() (_ trino.Occupant, err error) {
		defer refusal.Recover(&err)
		return s.occupant(ctx)
	})
	go occupant() //nolint:errcheck // the caller reads it
	return occupant
}

func (s *slot) unstage(ctx context.Context, st staged) {
	s.cleanUp(ctx, func(ctx context.Context) error { return s.dropBacking(ctx, st.backing) })
}

// publish admits an offer, swaps the view onto it, and records that. After a failure the name serves what it served before.
func (p *pass) publish(ctx context.Context, s *slot, o offer) (admission.Candidate, error) {
	err := p.requireFitting(ctx, s.conn, p.pipeline, p.submission(o))
	if err == nil {
		o.besideOthers, err = p.isBesideOthers(ctx, p.trail.File, o.version)
	}
	if err != nil {
		return admission.Candidate{}, err
	}
	st, err := p.stage(ctx, s, o)
	if err != nil {
		return st.Candidate, err
	}
	err = s.writeView(ctx, st.backing.ViewBody, st.occupant.Exists)
	switch {
	case trino.IsNameTaken(err):
		err = s.foreign()
	case err == nil && o.follows:
		err = s.recordFollow(ctx, st.backing)
	case err == nil:
		reg := o.reg
		reg.Version, reg.Served, reg.Backing = o.version.Number, st.served, st.backing.Name
		err = s.recordCall(ctx, reg, o.reg.Served)
	}
	if err == nil {
		return st.Candidate, nil
	}
	// The view or the record may have changed although the answer was lost.
	s.cleanUp(ctx, s.takeOver)
	if s.holder != nil && s.holder.Backing == st.backing.Name {
		return st.Candidate, nil
	}
	return st.Candidate, err
}

// recordFollow commits the holder's move with its verdict and its audit event.
func (s *slot) recordFollow(ctx context.Context, backing record.Backing) error {
	event := auditEvent(record.ActionFollow, s.holder.Owner, s.holder.Registration)
	event.Repaired = backing.Move.Served.Repaired
	describeMove(&event, s.holder.Served, *backing.Move)
	moved := s.holder.Registration
	moved.Version, moved.Served = backing.Move.Version, backing.Move.Served
	return s.commit(ctx, event, s.registry.arrival(*s.holder, moved), func(lock *postgres.Lock, e record.AuditEvent) error {
		return lock.Judging(published(e, backing.Move.Served)).Move(ctx, backing)
	})
}

// recordCall commits the registration that a call asked for, with its verdict and the call's audit event.
func (s *slot) recordCall(ctx context.Context, reg record.Registration, before record.Served) error {
	s.attempt.RegistrationID = reg.ID
	describeMove(&s.attempt.AuditEvent, before, record.Move{Version: reg.Version, Served: reg.Served})
	if waived := reg.Served.Waived; len(waived) > 0 {
		s.attempt.Detail = strings.TrimPrefix(s.attempt.Detail+"; in spite of its checks: "+waived.String(), "; ")
	}
	var was record.Listed
	if s.holds(reg.ID) {
		was = *s.holder
	}
	return s.commit(ctx, s.attempt.AuditEvent, s.registry.arrival(was, reg), func(lock *postgres.Lock, e record.AuditEvent) error {
		return lock.Judging(published(e, reg.Served)).Register(ctx, reg)
	})
}

func describeMove(event *record.AuditEvent, before record.Served, move record.Move) {
	event.Version = move.Version
	if move.Served.ColumnChanges != "" {
		event.ColumnsBefore, event.ColumnsAfter = before.Columns, move.Served.Columns
	}
}

// cleanUp undoes what a failed step left. What it cannot undo is on record, for the next holder or the sweeper.
func (s *slot) cleanUp(ctx context.Context, undo func(context.Context) error) {
	ctx, cancel := AfterFailure(ctx)
	defer cancel()
	if err := undo(ctx); err != nil {
		s.registry.Log.WarnContext(ctx, "left for the sweeper", "table", s.view().String(), "error", err)
	}
}

// requireOurs refuses a name under which stands anything that this installation did not create.
func (s *slot) requireOurs(occupant trino.Occupant) error {
	if occupant.Exists && !occupant.BuiltOn(s.prefix) {
		return s.foreign()
	}
	return nil
}

func (s *slot) foreign() error {
	return refusal.New(refusal.Conflict, "name_taken",
		fmt.Sprintf("%s is a table or view that was not made here, and it is never replaced.", s.view()),
		"Choose another `table_name`, or have its owner drop it.")
}
