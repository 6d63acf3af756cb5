package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tablemount/tablemount/shared/record"
)

const receiptColumns = `id, fingerprint, arrival, upload_id, operation_id, answer`

// Receipt returns a file write's receipt by its id.
func (db *DB) Receipt(ctx context.Context, id string) (record.Receipt, error) {
	return first(records[record.Receipt](ctx, db, `SELECT `+receiptColumns+` FROM write_receipts WHERE id = $1`, id))
}

// SaveReceipt stores a receipt, in place of any with its id.
func (l *Lock) SaveReceipt(ctx context.Context, r record.Receipt) error {
	return l.write(ctx, func(b *pgx.Batch) {
		b.Queue(`INSERT INTO write_receipts (`+receiptColumns+`) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (id) DO UPDATE SET fingerprint = $2, arrival = $3, upload_id = $4, operation_id = $5, answer = $6, created_at = now()`,
			r.ID, r.Fingerprint, r.Arrival, r.UploadID, r.OperationID, r.Answer)
	})
}

// ForgetReceipts removes the receipts that are older than age.
func (db *DB) ForgetReceipts(ctx context.Context, age time.Duration) error {
	return db.exec(ctx, `DELETE FROM write_receipts WHERE created_at < now() - $1::interval`, age)
}
