package operations

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tablemount/tablemount/shared/files"
	"github.com/tablemount/tablemount/shared/internal/idempotency"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/registry"
)

// fileWrite is one request for a version: reserve its key, store its bytes, and run its task.
type fileWrite[Out any] struct {
	FileWrites
	request fileRequest
	reserve func(context.Context) (record.Arrival, error)
	// content is nil when the task copies the bytes.
	content *files.Content
	task    kind[record.Arrival, Out]
	// inline is for a call that cannot answer 202.
	inline bool
}

func (w fileWrite[Out]) do(ctx context.Context) (Outcome[Out], error) {
	if w.key != "" {
		return w.once(ctx, w.receiptID(ownKeys, w.key))
	}
	at, err := w.reserve(ctx)
	if err != nil {
		return Outcome[Out]{}, err
	}
	return w.land(ctx, &at)
}

// land stores the bytes of a reserved version, and runs or hands over the task.
func (w fileWrite[Out]) land(ctx context.Context, at *record.Arrival) (out Outcome[Out], err error) {
	if w.content != nil {
		*at, err = w.contents().Stage(ctx, w.caller, *at, *w.content)
	}
	if err != nil {
		return w.giveUp(ctx, *at, err)
	}
	return w.finish(ctx, *at)
}

func (w fileWrite[Out]) finish(ctx context.Context, at record.Arrival) (out Outcome[Out], err error) {
	if !w.inline {
		return w.task.start(ctx, w.runner, w.caller, at, w.runner.weighArrival(ctx, at))
	}
	if out.Value, err = w.task.try(ctx, w.runner, call{Caller: w.caller}, at); err != nil {
		return w.giveUp(ctx, at, err)
	}
	return out, nil
}

func (w fileWrite[Out]) giveUp(ctx context.Context, at record.Arrival, cause error) (out Outcome[Out], err error) {
	out.Value, err = w.task.giveUp(ctx, w.runner, call{Caller: w.caller}, at, cause)
	return out, err
}

// once makes the write unless the receipt is of one that stands. The receipt names the version's key
// before any byte is written, so a repeat can always find out what became of it.
func (w fileWrite[Out]) once(ctx context.Context, receiptID string) (out Outcome[Out], err error) {
	err = w.withReceipt(ctx, receiptID, func(ctx context.Context, lock *postgres.Lock, earlier *standing) (err error) {
		receipt := record.Receipt{ID: receiptID, Fingerprint: idempotency.Fingerprint(w.request)}
		if earlier != nil {
			if err := w.requireSame(earlier.Receipt, receipt.Fingerprint); err != nil {
				return err
			}
			receipt = earlier.Receipt
			switch {
			case earlier.running != nil:
				out.Pending = earlier.running
				return nil
			case earlier.Answer != nil:
				return json.Unmarshal(earlier.Answer, &out.Value)
			}
			out, err = w.finish(ctx, receipt.Arrival) // it landed, and its process died before answering
		} else {
			if receipt.Arrival, err = w.reserve(ctx); err != nil {
				return err
			}
			if err = lock.SaveReceipt(ctx, receipt); err == nil {
				out, err = w.land(ctx, &receipt.Arrival)
			} else {
				out, err = w.giveUp(ctx, receipt.Arrival, err)
			}
		}
		if err == nil {
			w.keep(ctx, lock, receipt, out)
		}
		return err
	})
	return out, err
}

// requireSame reads the body of a repeat, only to compare it.
func (w fileWrite[Out]) requireSame(earlier record.Receipt, fingerprint string) error {
	if earlier.Fingerprint != fingerprint {
		return keyReused()
	}
	if w.content == nil {
		return nil
	}
	hash, err := w.runner.Registry.Files.Hash(w.content.Body)
	if err == nil && hash != earlier.Arrival.SHA256 {
		return keyReused()
	}
	return err
}

func keyReused() error { return idempotency.Reused("of yours") }

// keep adds the answer to a receipt. If that fails, a repeat works the answer out from the version.
func (w fileWrite[Out]) keep(ctx context.Context, lock *postgres.Lock, receipt record.Receipt, out Outcome[Out]) {
	ctx, cancel := registry.AfterFailure(ctx)
	defer cancel()
	var err error
	if out.Pending != nil {
		receipt.OperationID = out.Pending.ID
	} else {
		receipt.Answer, err = json.Marshal(out.Value)
	}
	if err = errors.Join(err, lock.SaveReceipt(ctx, receipt)); err != nil {
		w.runner.Registry.Log.WarnContext(ctx, "answer not kept", "error", err)
	}
}

// The spaces of receipts: an upload is completed once whether or not its caller gives a key.
const (
	ownKeys   = "key"
	uploadIDs = "upload"
)

func (w FileWrites) receiptID(space, key string) string {
	// As bytes, because JSON would make all text that is not UTF-8 alike.
	return idempotency.Fingerprint([][]byte{[]byte(w.caller.Address), []byte(space), []byte(key)})
}

// standing is the receipt of a request that has had its effect, or is about to.
type standing struct {
	record.Receipt
	running *record.Operation
}

// withReceipt has the requests with one key take turns. Earlier is nil when the key is free.
func (w FileWrites) withReceipt(ctx context.Context, id string, work func(_ context.Context, _ *postgres.Lock, earlier *standing) error) error {
	request := postgres.LockRequest{Name: "receipt:" + id, Lease: w.runner.Registry.Config.Timing.LockLease}
	if deadline, ok := ctx.Deadline(); ok {
		request.Patience = max(time.Until(deadline)-2*handOverTime, postgres.NoWait)
	}
	entered := false
	err := w.runner.Registry.DB.WithLock(ctx, request, func(ctx context.Context, lock *postgres.Lock) error {
		entered = true
		earlier, err := w.takeOver(ctx, id)
		if err != nil {
			return err
		}
		return work(ctx, lock, earlier)
	})
	if !entered && errors.Is(err, postgres.ErrBusy) {
		// No refusal: released clients repeat a completion only after a failure of the platform.
		return &refusal.Partial{Err: err, Note: "An earlier request for this write is still under way. Repeat this one to get its answer."}
	}
	return err
}

// takeOver returns a receipt if its request stands. Otherwise it makes sure that the request never has an effect.
func (w FileWrites) takeOver(ctx context.Context, id string) (*standing, error) {
	db := w.runner.Registry.DB
	receipt, err := db.Receipt(ctx, id)
	switch {
	case errors.Is(err, postgres.ErrNotFound):
		return nil, nil
	case err != nil, receipt.Answer != nil, receipt.UploadID != "":
		return &standing{Receipt: receipt}, err
	case receipt.OperationID != "":
		op, err := db.Operation(ctx, receipt.OperationID)
		switch {
		case err != nil && !errors.Is(err, postgres.ErrNotFound):
			return nil, err
		case op.State == record.Running:
			return &standing{Receipt: receipt, running: &op}, nil
		case op.State == record.Succeeded:
			receipt.Answer = op.Result
			return &standing{Receipt: receipt}, nil
		}
	}
	landed, err := w.contents().Withdraw(ctx, receipt.Arrival)
	if landed.Number == 0 {
		return nil, err
	}
	receipt.Arrival.Size, receipt.Arrival.SHA256 = landed.Size, landed.Provenance.SHA256
	return &standing{Receipt: receipt}, nil
}
