package objectstore

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// UploadLife is how long an upload's addresses are signed for. They die earlier if the signing credentials do.
const UploadLife = 6 * time.Hour

// ErrIncomplete means that the store does not hold all the bytes of an upload.
var ErrIncomplete = errors.New("the upload is incomplete")

// Part is one PUT of an upload, signed for exactly its size.
type Part struct {
	URL    string `json:"url" doc:"PUT the bytes here, without credentials"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
}

// plain leaves out the checksum that the SDK would otherwise sign without having seen the bytes.
func plain(o *s3.Options) { o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired }

func (s *Store) presigner(life time.Duration) *s3.PresignClient {
	return s3.NewPresignClient(s.client, s3.WithPresignExpires(life), s3.WithPresignClientFromClientOptions(plain))
}

// DownloadURL returns an address that serves o as an attachment for a few minutes.
func (s *Store) DownloadURL(ctx context.Context, o Object) (string, error) {
	signed, err := s.presigner(5*time.Minute).PresignGetObject(ctx, &s3.GetObjectInput{
		Bucket: &o.Bucket, Key: &o.Key, ResponseContentType: new("application/octet-stream"),
		ResponseContentDisposition: new(mime.FormatMediaType("attachment", map[string]string{"filename": o.Name()})),
	})
	if err != nil {
		return "", fmt.Errorf("sign a download: %w", err)
	}
	return signed.URL, nil
}

// SignPut returns the one part that writes o.
func (s *Store) SignPut(ctx context.Context, o Object) ([]Part, error) {
	signed, err := s.presigner(UploadLife).PresignPutObject(ctx, &s3.PutObjectInput{Bucket: &o.Bucket, Key: &o.Key, ContentLength: &o.Size})
	if err != nil {
		return nil, fmt.Errorf("sign an upload: %w", err)
	}
	return []Part{{URL: signed.URL, Size: o.Size}}, nil
}

// SignMultipart starts a multipart upload of o, in parts of at least partSize.
func (s *Store) SignMultipart(ctx context.Context, o Object, partSize int64) (multipartID string, parts []Part, err error) {
	started, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &o.Bucket, Key: &o.Key}, plain)
	if err != nil {
		return "", nil, fmt.Errorf("start an upload: %w", err)
	}
	multipartID = aws.ToString(started.UploadId)
	parts, err = s.SignParts(ctx, o, multipartID, partSize)
	return multipartID, parts, err
}

func partSizeOf(o Object, wanted int64) int64 {
	// S3 allows ten times as many parts, but their addresses would not fit in one answer.
	const smallestPart, mostParts = 5 << 20, 1000
	return max(wanted, smallestPart, o.Size/mostParts+1)
}

// SignParts returns the parts of a multipart upload that has been started.
func (s *Store) SignParts(ctx context.Context, o Object, multipartID string, partSize int64) (parts []Part, err error) {
	partSize = partSizeOf(o, partSize)
	presigner := s.presigner(UploadLife)
	for offset := int64(0); offset < o.Size; offset += partSize {
		size := min(partSize, o.Size-offset)
		signed, err := presigner.PresignUploadPart(ctx, &s3.UploadPartInput{
			Bucket: &o.Bucket, Key: &o.Key, UploadId: &multipartID, PartNumber: new(int32(len(parts) + 1)), ContentLength: &size,
		})
		if err != nil {
			return nil, fmt.Errorf("sign a part: %w", err)
		}
		parts = append(parts, Part{URL: signed.URL, Offset: offset, Size: size})
	}
	return parts, nil
}

// Complete makes sure that o exists with its size, joining its parts if it has a multipartID.
// It returns ErrIncomplete while bytes are missing, and may be called again.
func (s *Store) Complete(ctx context.Context, o Object, multipartID string) error {
	found, err := s.Stat(ctx, o)
	switch {
	case err == nil && found.Size == o.Size:
		return nil
	case err != nil && !errors.Is(err, ErrChanged):
		return err
	case multipartID == "":
		return ErrIncomplete
	}
	var parts []types.CompletedPart
	missing := o.Size
	for pages := s3.NewListPartsPaginator(s.client, &s3.ListPartsInput{Bucket: &o.Bucket, Key: &o.Key, UploadId: &multipartID}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return fmt.Errorf("list the parts of %q: %w", o.Key, err)
		}
		for _, part := range page.Parts {
			parts, missing = append(parts, types.CompletedPart{ETag: part.ETag, PartNumber: part.PartNumber}), missing-aws.ToInt64(part.Size)
		}
	}
	if missing != 0 {
		return ErrIncomplete
	}
	return s.join(ctx, o, multipartID, parts)
}

func (s *Store) join(ctx context.Context, o Object, multipartID string, parts []types.CompletedPart) error {
	_, err := s.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &o.Bucket, Key: &o.Key, UploadId: &multipartID, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	}, plain)
	if err != nil {
		return fmt.Errorf("join the parts of %q: %w", o.Key, err)
	}
	return nil
}

// Abort frees the parts of a multipart upload, unless it was completed.
func (s *Store) Abort(ctx context.Context, o Object, multipartID string) error {
	_, err := s.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &o.Bucket, Key: &o.Key, UploadId: &multipartID})
	if err != nil && errorCode(err) != "NoSuchUpload" {
		return fmt.Errorf("abort the upload of %q: %w", o.Key, err)
	}
	return nil
}
