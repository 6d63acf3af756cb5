// Command demo shows the service at work on the local stack: a file becomes a table,
// joins to the warehouse, and follows a version written straight to S3. Then a folder becomes one, and gains a day.
package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tablemount/tablemount/localstack"
	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/test/bench/vendorfile"
)

const (
	fileName   = "demo_vendor.csv"
	connection = "scratch"
	firstRows  = 50_000
	secondRows = 42_000
)

const joinSQL = `SELECT s.region, count(*) AS stores, round(avg(v.rebate_pct), 2) AS avg_rebate, sum(v.qty) AS units
FROM %s v
JOIN warehouse.public.stores s ON s.store_id = v.store_id
GROUP BY 1 ORDER BY 1`

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	stack   localstack.Env
	service *client.Client
	file    client.File
	table   client.Table
	days    client.Table
}

func run() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var d demo
	if d.stack, err = localstack.Running(ctx); err != nil {
		return err
	}
	if d.service, err = client.New(d.stack.URL, d.stack.Token); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{d.clearEarlierRuns, d.upload, d.register, d.join, d.writeToS3, d.join, d.mountFolder, d.addDay} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	d.suggest()
	return nil
}

func (d *demo) clearEarlierRuns(ctx context.Context) error {
	me, err := d.service.Me(ctx)
	if err != nil {
		return err
	}
	earlier, err := d.service.FilesNamed(ctx, client.Resource, me.Address, fileName)
	for i := 0; err == nil && i < len(earlier); i++ {
		err = d.service.DeleteFile(ctx, earlier[i].Reference)
	}
	return err
}

func (d *demo) upload(ctx context.Context) error {
	fmt.Printf("\n1. Upload a vendor's CSV of %d rows\n\n", firstRows)
	data, err := vendorCSV(firstRows)
	if err != nil {
		return err
	}
	if d.file, err = d.service.Upload(ctx, client.Resource, fileName, &client.Content{Data: data, Size: data.Size()}); err != nil {
		return err
	}
	fmt.Printf("   s3://%s/%s (%.1f MB)\n", d.file.Bucket, d.file.Key, float64(d.file.Size)/1e6)
	return nil
}

func (d *demo) register(ctx context.Context) (err error) {
	fmt.Print("\n2. Register it, and join it to the warehouse. Nothing is copied\n\n")
	start := time.Now()
	if d.table, err = d.service.Register(ctx, d.file.Reference, client.Registration{Connection: connection, Typed: true}); err != nil {
		return err
	}
	fmt.Printf("   %s has %d rows, after %.1f s:\n", d.table.QueryTable, d.table.RowCount, time.Since(start).Seconds())
	for _, column := range d.table.Columns {
		fmt.Printf("     %-11s %s\n", column.Name, column.Type)
	}
	fmt.Printf("\n   %s\n", strings.ReplaceAll(fmt.Sprintf(joinSQL, d.table.QueryTable), "\n", "\n   "))
	return nil
}

func (d *demo) join(ctx context.Context) error {
	return d.show(ctx, fmt.Sprintf(joinSQL, d.table.QueryTable))
}

func (d *demo) show(ctx context.Context, sql string) error {
	result, err := d.service.Query(ctx, client.Query{Connection: connection, SQL: sql})
	if err != nil {
		return err
	}
	fmt.Println()
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', tabwriter.AlignRight)
	for _, column := range result.Columns {
		fmt.Fprintf(out, "%s\t", column.Name)
	}
	for _, row := range result.Rows {
		fmt.Fprintln(out)
		for _, value := range row {
			fmt.Fprintf(out, "%s\t", value)
		}
	}
	fmt.Fprintln(out)
	return out.Flush()
}

func (d *demo) writeToS3(ctx context.Context) error {
	fmt.Printf("\n3. Write a new version of %d rows straight to S3, without telling the service\n\n", secondRows)
	data, err := vendorCSV(secondRows)
	if err != nil {
		return err
	}
	key := path.Join(path.Dir(path.Dir(d.file.Key)), "from-the-vendor", fileName)
	if _, err := d.stack.S3Client().PutObject(ctx, &s3.PutObjectInput{Bucket: &d.file.Bucket, Key: &key, Body: data}); err != nil {
		return err
	}
	fmt.Printf("   s3://%s/%s\n", d.file.Bucket, key)
	return d.awaitFollow(ctx, &d.table)
}

func (d *demo) awaitFollow(ctx context.Context, table *client.Table) (err error) {
	start := time.Now()
	for before := table.Version; table.Version == before; {
		time.Sleep(50 * time.Millisecond)
		if *table, err = d.service.Table(ctx, table.ID); err != nil {
			return fmt.Errorf("waiting for the table to follow: %w", err)
		}
		if table.FollowError != "" {
			return fmt.Errorf("the table did not follow: %s", table.FollowError)
		}
	}
	fmt.Printf("   The table followed to version %d, after %.1f s. The same query now gives:\n", table.Version, time.Since(start).Seconds())
	return nil
}

func (d *demo) suggest() {
	fmt.Printf(`
Try next

   The portal    %s/portal/
   Sign in with  %s

   bin/tablemount mount your.csv
   bin/tablemount query 'SELECT * FROM %s LIMIT 5'
   bin/tablemount tables
   make down

`, d.stack.URL, d.stack.Token, d.table.QueryTable)
}

func vendorCSV(rows int) (*bytes.Reader, error) {
	var text bytes.Buffer
	err := vendorfile.CSV.Write(&text, rows)
	return bytes.NewReader(text.Bytes()), err
}
