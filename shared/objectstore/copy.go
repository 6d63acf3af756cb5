package objectstore

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/tablemount/tablemount/shared/invocation"
	"github.com/tablemount/tablemount/shared/refusal"
)

const (
	// copyPartBytes is far below S3's limit of 5 GB, because parts are copied side by side.
	copyPartBytes   = 128 << 20
	copyConcurrency = 8
)

// Copy has the store copy o to another key in its bucket, or returns ErrChanged. No byte passes through the service.
func (s *Store) Copy(ctx context.Context, o Object, key string) error {
	return s.CopyInParts(ctx, o, key, copyPartBytes)
}

// CopyInParts is Copy that splits an object which is larger than partSize.
func (s *Store) CopyInParts(ctx context.Context, o Object, key string, partSize int64) error {
	contentType, err := s.Check(ctx, o)
	if err != nil {
		return err
	}
	if partSize = partSizeOf(o, min(partSize, copyPartBytes)); o.Size > partSize {
		err = s.copyParts(ctx, o, key, contentType, partSize)
	} else {
		_, err = s.client.CopyObject(ctx, &s3.CopyObjectInput{
			Bucket: &o.Bucket, Key: &key, CopySource: copySource(o), CopySourceIfMatch: pinned(o),
			TaggingDirective: types.TaggingDirectiveReplace, // copying tags would take rights of its own
		})
	}
	switch code := errorCode(err); {
	case code == "NoSuchKey", code == "PreconditionFailed":
		return ErrChanged
	case err != nil:
		return fmt.Errorf("copy %q: %w", o.Key, err)
	}
	return nil
}

func (s *Store) copyParts(ctx context.Context, o Object, key, contentType string, partSize int64) error {
	input := &s3.CreateMultipartUploadInput{Bucket: &o.Bucket, Key: &key}
	if contentType != "" {
		input.ContentType = &contentType
	}
	started, err := s.client.CreateMultipartUpload(ctx, input, plain)
	if err != nil {
		return err
	}
	parts := make([]types.CompletedPart, (o.Size+partSize-1)/partSize)
	group, copying := errgroup.WithContext(ctx)
	group.SetLimit(copyConcurrency)
	for i := range parts {
		group.Go(func() (err error) {
			defer refusal.Recover(&err)
			offset, number := int64(i)*partSize, new(int32(i+1))
			copied, err := s.client.UploadPartCopy(copying, &s3.UploadPartCopyInput{
				Bucket: &o.Bucket, Key: &key, UploadId: started.UploadId, PartNumber: number, CopySource: copySource(o), CopySourceIfMatch: pinned(o),
				CopySourceRange: new(fmt.Sprintf("bytes=%d-%d", offset, min(offset+partSize, o.Size)-1)),
			})
			if err == nil {
				parts[i] = types.CompletedPart{ETag: copied.CopyPartResult.ETag, PartNumber: number}
			}
			return err
		})
	}
	target := Object{Bucket: o.Bucket, Key: key}
	if err = group.Wait(); err == nil {
		err = s.join(ctx, target, aws.ToString(started.UploadId), parts)
	}
	if err != nil {
		ctx, cancel := invocation.Afterwards(ctx, time.Second)
		defer cancel()
		_ = s.Abort(ctx, target, aws.ToString(started.UploadId)) // or else the bucket's lifecycle rule frees the parts
	}
	return err
}

// copySource encodes a space as %20 and a plus as %2B, which every store reads alike.
func copySource(o Object) *string {
	return new(strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(o.Bucket + "/" + o.Key)))
}
