package registry

import (
	"context"
	"fmt"
	"strings"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/internal/admission"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// Register makes a version of a file a table. Asking again for what is already there changes
// nothing. A registration keeps its id, its history and what its versions settled while it keeps its file and name.
func (r *Registry) Register(ctx context.Context, caller auth.Caller, ref files.Ref, req Request) (Table, error) {
	c := r.newCall(caller, req.Target, record.AuditEvent{Action: record.ActionRegister, File: ref.String(), Connection: req.Connection})
	return r.answer(ctx, c, r.register(ctx, c, ref, req))
}

func (r *Registry) register(ctx context.Context, c *call, ref files.Ref, req Request) error {
	file, err := r.Files.ResolveReadable(ctx, c.caller, ref)
	if err != nil {
		return err
	}
	conn, err := r.Grants().writableFor(c.caller, req.Connection)
	if err != nil {
		return err
	}
	asked, err := req.registration(c.caller, file)
	if err != nil {
		return err
	}
	if asked.TableKey, err = r.keyFor(ctx, c.caller, conn, req.TableName, file); err != nil {
		return err
	}
	c.Table = viewOf(asked.TableKey).String()

	return r.atName(ctx, c, file.ID, asked.TableKey, func(ctx context.Context, p *pass, s *slot) error {
		reg, err := r.continuing(c.caller, s.holder, asked)
		if err != nil {
			return err
		}
		v, err := p.versionFor(ctx, c.target, reg)
		if err != nil {
			return err
		}
		c.Version = v.Number
		if err := requireName(c.caller, s.holder, reg, req.Choices); err != nil {
			return err
		}
		if s.holds(reg.ID) {
			c.RegistrationID = reg.ID
		}
		o := registrationOffer(s.holder, reg, v)
		o.staysThrough = c.target.staysThrough(p.trail, reg, v)
		if done, err := s.serves(ctx, o, reg.Served.Shortfall().Reason); done || err != nil {
			return err
		}
		if s.holder != nil {
			c.notes = replacementNotes(*s.holder, reg)
			c.Detail = strings.Join(changedChoices(s.holder.Settings, reg.Settings), ", ")
		}
		return p.put(ctx, s, c, o)
	})
}

// requireName refuses a name that the caller may not have, or asked not to take.
func requireName(caller auth.Caller, held *record.Listed, asked record.Registration, choices Choices) error {
	view := viewOf(asked.TableKey)
	switch {
	case held == nil:
	case !manages(caller, *held) && (!held.Outside || caller.Address != held.Owner): // a former administrator keeps their names
		return refusal.New(refusal.Conflict, "name_taken", fmt.Sprintf("%s is registered by %s.", view, held.Owner),
			"Choose another `table_name`, or ask to be a maintainer of its file.")
	case choices.Replace == nil || *choices.Replace:
	case held.FileID != asked.FileID || held.Owner != registrantAfter(*held, asked):
		return refusal.New(refusal.Conflict, "name_taken", fmt.Sprintf("%s is registered by %s, over %q.", view, held.Owner, held.File().Label()),
			"Choose another `table_name`, or turn on `replace` to take its place.")
	}
	return nil
}

// registrantAfter is for a table that goes on over the same file. Among its keepers nobody takes it from another.
func registrantAfter(held record.Listed, asked record.Registration) string {
	if asked.Outside || held.Outside {
		return asked.Owner
	}
	return held.Owner
}

// continuing returns the registration asked for, as the same table as the name's holder when that is over the same file.
func (r *Registry) continuing(caller auth.Caller, held *record.Listed, asked record.Registration) (_ record.Registration, err error) {
	if held != nil && held.FileID == asked.FileID {
		asked.ID, asked.Version, asked.Served, asked.Vigil = held.ID, held.Version, held.Served, held.Vigil
		asked.Settings.Options = admission.KeepingDetection(asked.Settings.Options, held.Settings.Options)
		asked.Owner = registrantAfter(*held, asked)
	}
	asked.Vigil, err = r.Outbox().Choose(caller, asked.Settings.Notify, asked.Vigil)
	return asked, err
}

// registrationOffer starts from the holder's reading when the table goes on. Types are chosen
// anew, unless the choices and the version are those that the table has.
func registrationOffer(held *record.Listed, reg record.Registration, v record.Version) offer {
	o := offer{reg: reg, version: v, reading: readingOf(reg), accept: true, fileOrder: true}
	if held != nil && held.ID == reg.ID && (held.Version != v.Number || len(changedChoices(held.Settings, reg.Settings)) > 0) {
		o.reading = admission.Rechosen(readingOf(held.Registration), reg.Settings)
	}
	if held != nil && held.ID != reg.ID {
		if o.reading.LikelySheet = held.Served.Sheet; held.Settings.Checks.MaxRowChange != nil {
			o.replacedRows = held.Served.RowCount
		}
	}
	return o
}
