package tablemount

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
)

func (s *Service) addFilesBucket() {
	// The name is fixed beforehand: the queues' policies name the bucket, and it cannot be created before them.
	name := cmp.Or(s.props.FilesBucket, *s.name("files")+"-"+*awscdk.Aws_ACCOUNT_ID()+"-"+*awscdk.Aws_REGION())
	s.FilesBucket = awss3.NewBucket(s.Construct, new("FilesBucket"), &awss3.BucketProps{
		BucketName: &name, Encryption: awss3.BucketEncryption_S3_MANAGED, EnforceSSL: new(true),
		BlockPublicAccess: awss3.BlockPublicAccess_BLOCK_ALL(), ObjectOwnership: awss3.ObjectOwnership_BUCKET_OWNER_ENFORCED,
		// Kept in every case but a first deploy that rolls back, where it would block the second.
		RemovalPolicy: awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE,
		LifecycleRules: &[]*awss3.LifecycleRule{
			{AbortIncompleteMultipartUploadAfter: awscdk.Duration_Days(new(7.0))},
			// The sweep removes what presigned uploads leave here after a day. This is for when it cannot.
			{Prefix: new("resources/tm_uploads/"), Expiration: awscdk.Duration_Days(new(7.0))},
		},
		Cors: &[]*awss3.CorsRule{{
			AllowedOrigins: list(append([]string{s.apiOrigin()}, s.props.UploadOrigins...)...),
			AllowedMethods: &[]awss3.HttpMethods{awss3.HttpMethods_PUT, awss3.HttpMethods_GET, awss3.HttpMethods_HEAD},
			AllowedHeaders: list("*"), ExposedHeaders: list("ETag"), MaxAge: new(3600.0),
		}},
	})

	// AddEventNotification would use a custom resource, which LocalStack skips without saying so.
	bucket := s.FilesBucket.Node().DefaultChild().(awss3.CfnBucket)
	bucket.SetNotificationConfiguration(&awss3.CfnBucket_NotificationConfigurationProperty{
		QueueConfigurations: []any{
			&awss3.CfnBucket_QueueConfigurationProperty{Event: new("s3:ObjectCreated:*"), Queue: s.queues.created.QueueArn()},
			&awss3.CfnBucket_QueueConfigurationProperty{Event: new("s3:ObjectRemoved:*"), Queue: s.queues.removed.QueueArn()},
			&awss3.CfnBucket_QueueConfigurationProperty{Event: new("s3:LifecycleExpiration:*"), Queue: s.queues.removed.QueueArn()},
		},
	})
	for _, q := range []queue{s.queues.created, s.queues.removed} {
		// A bucket's ARN has no account in it, and anybody could take the name first.
		admitted := q.admit("s3.amazonaws.com", condition{
			"ArnEquals": {"aws:SourceArn": {bucketARN(name)}}, "StringEquals": {"aws:SourceAccount": {*awscdk.Aws_ACCOUNT_ID()}},
		})
		bucket.Node().AddDependency(admitted.PolicyDependable)
	}
}

// admit lets an AWS service send to the queue.
func (q queue) admit(service string, when condition) *awsiam.AddToResourcePolicyResult {
	send := allow([]string{"sqs:SendMessage"}, []string{*q.QueueArn()}, when)
	send.AddServicePrincipal(&service, nil)
	return q.AddToResourcePolicy(send)
}

// watchGrantedBuckets listens on EventBridge, which leaves the buckets' own notifications to their owners.
func (s *Service) watchGrantedBuckets() {
	if len(s.config.granted) == 0 {
		return
	}
	detail := map[string]any{"bucket": map[string]any{"name": s.config.grantedBuckets()}}
	if filters := s.keyFilters(); filters != nil {
		detail["object"] = map[string]any{"key": filters}
	}
	watch := func(q queue, detailTypes ...string) {
		rule := awsevents.NewRule(s.Construct, new(title(q.name)+"InGrantedBuckets"), &awsevents.RuleProps{
			EventPattern: &awsevents.EventPattern{Source: list("aws.s3"), DetailType: list(detailTypes...), Detail: &detail},
		})
		// The stock SQS target would also let the rule read the queue's attributes.
		rule.Node().DefaultChild().(awsevents.CfnRule).SetTargets([]any{&awsevents.CfnRule_TargetProperty{Id: new("queue"), Arn: q.QueueArn()}})
		q.admit("events.amazonaws.com", condition{"ArnEquals": {"aws:SourceArn": {*rule.RuleArn()}}})
	}
	// The other queue holds a deletion back for the grace period, and a part that is read in place must leave its table at once.
	watch(s.queues.created, "Object Created", "Object Deleted")
	watch(s.queues.removed, "Object Deleted")
}

// AWS does not say how a key is encoded on EventBridge, so a filter keeps only what every encoding leaves alone.
var neverEncoded = regexp.MustCompile(`^[A-Za-z0-9/._-]*`)

// keyFilters match at least every granted key, or are nil to match all. An event too many is only a wasted hint.
func (s *Service) keyFilters() []map[string]string {
	const budget, overhead = 1000, len(`{"prefix":""},`) // of a pattern's 2,048 characters
	var prefixes []string
	for _, granted := range s.config.granted {
		for _, prefix := range granted {
			prefixes = append(prefixes, neverEncoded.FindString(prefix))
		}
	}
	var filters []map[string]string
	size := 0
	for _, prefix := range slices.Compact(slices.Sorted(slices.Values(prefixes))) {
		if size += len(prefix) + overhead; prefix == "" || size > budget {
			return nil
		}
		filters = append(filters, map[string]string{"prefix": prefix})
	}
	return filters
}
