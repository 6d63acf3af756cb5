package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tablemount/tablemount/shared/client"
)

const (
	folderKey = "demo_orders/"
	daysSQL   = `SELECT day, count(*) AS orders, sum(amount) AS amount, count(channel) AS with_channel FROM %s GROUP BY 1 ORDER BY 1`
	lastDay   = "2026-03-03"
)

func dayKey(day string) *string { return new(folderKey + "day=" + day + "/orders.csv") }

func (d *demo) dropDay(ctx context.Context, day, content string) error {
	fmt.Printf("   s3://%s/%s\n", d.stack.DropBucket, *dayKey(day))
	_, err := d.stack.S3Client().PutObject(ctx, &s3.PutObjectInput{Bucket: &d.stack.DropBucket, Key: dayKey(day), Body: strings.NewReader(content)})
	return err
}

func (d *demo) addFolder(ctx context.Context) (client.File, error) {
	return d.service.AddObject(ctx, client.Location{URI: "s3://" + d.stack.DropBucket + "/" + folderKey, Folder: client.Folder{Mode: client.All}})
}

func (d *demo) mountFolder(ctx context.Context) error {
	fmt.Print("\n4. Make one table of a folder, whose files are saved in different ways\n\n")
	if err := d.dropDay(ctx, "2026-03-01", "store_id,amount,channel\n1,19.90,web\n2,5.00,shop\n"); err != nil {
		return err
	}
	if err := d.dropDay(ctx, "2026-03-02", "Amount;Store_ID\n12,50;1\n7,25;3\n100,00;3\n"); err != nil {
		return err
	}
	// An earlier run has left its last day and its table.
	if _, err := d.stack.S3Client().DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &d.stack.DropBucket, Key: dayKey(lastDay)}); err != nil {
		return err
	}
	folder, err := d.addFolder(ctx)
	if err == nil {
		err = d.service.DeleteFile(ctx, folder.Reference)
	}
	if err == nil {
		folder, err = d.addFolder(ctx)
	}
	if err == nil {
		d.days, err = d.service.Register(ctx, folder.Reference, client.Registration{Connection: connection, Typed: true})
	}
	if err != nil {
		return err
	}
	fmt.Printf("\n   "+daysSQL+"\n", d.days.QueryTable)
	return d.show(ctx, fmt.Sprintf(daysSQL, d.days.QueryTable))
}

func (d *demo) addDay(ctx context.Context) error {
	fmt.Print("\n5. The folder gains a day\n\n")
	if err := d.dropDay(ctx, lastDay, "store_id,channel,amount\n2,web,42.00\n"); err != nil {
		return err
	}
	if err := d.awaitFollow(ctx, &d.days); err != nil {
		return err
	}
	return d.show(ctx, fmt.Sprintf(daysSQL, d.days.QueryTable))
}
