package objectstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/tablemount/tablemount/shared/refusal"
)

// Tier says whether an object can be read without being restored first.
type Tier int

// The tiers. A listing does not say whether Intelligent-Tiering has archived an object; Check does.
const (
	Online Tier = iota
	MaybeArchived
	Archived
)

func isArchiveClass(class string) bool { return class == "GLACIER" || class == "DEEP_ARCHIVE" }

func tierOf(item types.Object) Tier {
	const earliestArchiving = 90 * 24 * time.Hour
	restored := item.RestoreStatus != nil && item.RestoreStatus.RestoreExpiryDate != nil
	switch {
	case isArchiveClass(string(item.StorageClass)) && !restored:
		return Archived
	case item.StorageClass == types.ObjectStorageClassIntelligentTiering && time.Since(aws.ToTime(item.LastModified)) >= earliestArchiving:
		return MaybeArchived
	}
	return Online
}

func isArchived(head *s3.HeadObjectOutput) bool {
	return head.ArchiveStatus != "" || (isArchiveClass(string(head.StorageClass)) && !strings.Contains(aws.ToString(head.Restore), `ongoing-request="false"`))
}

func archived(o Object) error {
	return refusal.New(refusal.Conflict, refusal.CodeArchived, fmt.Sprintf("%q is archived in S3, and cannot be read.", o.URI()),
		"Have its owner restore it, or send it again.")
}

// IsArchived reports that an object must be restored before it can be read.
func IsArchived(err error) bool {
	refused := refusal.In(err)
	return refused != nil && refused.Code == refusal.CodeArchived
}

const (
	codeOtherRegion   refusal.Code = "bucket_in_other_region"
	codeRequesterPays refusal.Code = "requester_pays"
)

// IsOutOfReach reports that a bucket is set up in a way that the service does not read.
func IsOutOfReach(err error) bool {
	refused := refusal.In(err)
	return refused != nil && MeansOutOfReach(refused.Code)
}

// MeansOutOfReach is IsOutOfReach for a refusal of which only the code was kept.
func MeansOutOfReach(code refusal.Code) bool {
	return code == codeOtherRegion || code == codeRequesterPays
}

// diagnose names the setting for which somebody else's bucket could not be listed, or else returns the error.
func (s *Store) diagnose(ctx context.Context, bucket, prefix string, err error) error {
	answer, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if !answered || bucket == s.own {
		return err
	}
	switch region := answer.Response.Header.Get("X-Amz-Bucket-Region"); {
	case region != "" && region != s.Region(), errorCode(err) == "PermanentRedirect", errorCode(err) == "IllegalLocationConstraintException":
		return refusal.New(refusal.Conflict, codeOtherRegion,
			fmt.Sprintf("The bucket %s is in %s, and the service reads only buckets in %s.", bucket, cmp.Or(region, "another region"), s.Region()),
			"Replicate the files to a bucket in that region, or upload them.")
	case errorCode(err) == "AccessDenied" && s.listsIfPaid(ctx, bucket, prefix):
		return refusal.New(refusal.Conflict, codeRequesterPays, fmt.Sprintf("The bucket %s is set to Requester Pays, and the service does not pay to read it.", bucket),
			"Copy the files to a bucket of your own, or have its owner turn that off.")
	}
	return err
}

// listsIfPaid costs one request. S3's denial is the same whatever its reason.
func (s *Store) listsIfPaid(ctx context.Context, bucket, prefix string) bool {
	answer, err := s.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix, MaxKeys: new(int32(1)), RequestPayer: types.RequestPayerRequester})
	return err == nil && answer.RequestCharged != ""
}
