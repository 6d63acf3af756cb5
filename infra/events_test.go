package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type queue struct {
	QueueName                                               string
	VisibilityTimeout, DelaySeconds, MessageRetentionPeriod int
	SqsManagedSseEnabled                                    bool
	RedrivePolicy                                           struct {
		DeadLetterTargetArn string
		MaxReceiveCount     int
	}
}

type rule struct {
	ScheduleExpression string
	EventPattern       json.RawMessage
	Targets            []struct{ Arn string }
}

func TestEachQueueFeedsItsFunctionAndHasDeadLetters(t *testing.T) {
	type mapping struct {
		EventSourceArn        string
		FunctionResponseTypes []string
		ScalingConfig         struct{ MaximumConcurrency int }
	}
	tpl := shape(t, "your-database")
	for name, consumer := range map[string]string{"created": "follower", "removed": "cleanup", "work": "worker"} {
		source := one[mapping](t, tpl, "AWS::Lambda::EventSourceMapping", consumer)
		assert.Equal(t, tpl.arn(t, "AWS::SQS::Queue", name+"Queue"), source.EventSourceArn)
		assert.Equal(t, []string{"ReportBatchItemFailures"}, source.FunctionResponseTypes)
		assert.Equal(t, 3, source.ScalingConfig.MaximumConcurrency)

		q, dead := one[queue](t, tpl, "AWS::SQS::Queue", name+"Queue"), one[queue](t, tpl, "AWS::SQS::Queue", name+"DeadLetters")
		assert.GreaterOrEqual(t, q.VisibilityTimeout, 6*tpl.function(t, consumer).Timeout)
		assert.GreaterOrEqual(t, q.RedrivePolicy.MaxReceiveCount, 5)
		assert.Equal(t, tpl.arn(t, "AWS::SQS::Queue", name+"DeadLetters"), q.RedrivePolicy.DeadLetterTargetArn)
		assert.Equal(t, 14*24*3600, dead.MessageRetentionPeriod)
		assert.True(t, q.SqsManagedSseEnabled && dead.SqsManagedSseEnabled)
	}
}

func TestRemovalsWaitOutTheirGraceInTheQueue(t *testing.T) {
	for name, seconds := range map[string]int{"aurora": 60, "localstack": 2, "your-database": 900} {
		assert.Equal(t, seconds, one[queue](t, shape(t, name), "AWS::SQS::Queue", "RemovedQueue").DelaySeconds, name)
		assert.Zero(t, one[queue](t, shape(t, name), "AWS::SQS::Queue", "CreatedQueue").DelaySeconds, name)
	}
}

func TestTheFilesBucketNotifiesTheQueuesItself(t *testing.T) {
	type notification struct{ Event, Queue string }
	type bucket struct {
		BucketName                string
		NotificationConfiguration struct{ QueueConfigurations []notification }
	}
	eachShape(t, func(t *testing.T, tpl *template) {
		files := one[bucket](t, tpl, "AWS::S3::Bucket", "FilesBucket")
		created, removed := tpl.arn(t, "AWS::SQS::Queue", "CreatedQueue"), tpl.arn(t, "AWS::SQS::Queue", "RemovedQueue")
		assert.ElementsMatch(t, []notification{{"s3:ObjectCreated:*", created}, {"s3:ObjectRemoved:*", removed}, {"s3:LifecycleExpiration:*", removed}},
			files.NotificationConfiguration.QueueConfigurations)

		for _, name := range []string{"Created", "Removed"} {
			assert.Contains(t, tpl.Resources[tpl.id(t, "AWS::S3::Bucket", "FilesBucket")].DependsOn, tpl.id(t, "AWS::SQS::QueuePolicy", name+"Queue"),
				"S3 tries the queue when the bucket is created")
			senders := map[string]map[string]map[string]oneOrMany{}
			for _, s := range one[policy](t, tpl, "AWS::SQS::QueuePolicy", name+"Queue").PolicyDocument.Statement {
				if s.Effect == "Allow" {
					senders[s.Principal.Service] = s.Condition
				}
			}
			assert.Equal(t, map[string]map[string]map[string]oneOrMany{
				"s3.amazonaws.com": {
					"ArnEquals": {"aws:SourceArn": {"arn:aws:s3:::" + files.BucketName}}, "StringEquals": {"aws:SourceAccount": {"<AWS::AccountId>"}},
				},
				"events.amazonaws.com": {"ArnEquals": {"aws:SourceArn": {tpl.arn(t, "AWS::Events::Rule", name+"InGranted")}}},
			}, senders)
		}
	})
}

func TestGrantedBucketsAreWatchedThroughEventBridge(t *testing.T) {
	tpl := shape(t, "your-database")
	for name, detailType := range map[string]string{"Created": `Object Created", "Object Deleted`, "Removed": "Object Deleted"} {
		watch := one[rule](t, tpl, "AWS::Events::Rule", name+"InGranted")
		assert.JSONEq(t, `{"source": ["aws.s3"], "detail-type": ["`+detailType+`"], "detail": {"bucket": {"name": ["drops", "ledgers"]},
			"object": {"key": [{"prefix": "acme/"}, {"prefix": "closed/"}, {"prefix": "odd"}]}}}`, string(watch.EventPattern))
		require.Len(t, watch.Targets, 1)
		assert.Equal(t, tpl.arn(t, "AWS::SQS::Queue", name+"Queue"), watch.Targets[0].Arn)
	}
}

func TestAKeyFilterThatCouldMissAnEventIsLeftOut(t *testing.T) {
	var many []string
	for i := range 60 {
		many = append(many, fmt.Sprintf(`"s3://drops/vendor-%d/"`, i))
	}
	for name, prefixes := range map[string]string{
		"a whole bucket":         `"s3://drops/a/", "s3://ledgers/"`,
		"encoded from the start": `"s3://drops/a/", "s3://drops/été/"`,
		"too many for a pattern": strings.Join(many, ","),
	} {
		tpl := synthesizeWith(t, context{"databaseSecret": "db", "config": configWith(t, `"s3://example-vendor-drops/incoming/"`, prefixes)})
		assert.NotContains(t, string(one[rule](t, tpl, "AWS::Events::Rule", "CreatedInGranted").EventPattern), "prefix", name)
	}
}

func TestTheSweeperRunsOnARateRule(t *testing.T) {
	for name, expression := range map[string]string{"aurora": "rate(5 minutes)", "aurora-your-vpc": "rate(1 minute)", "your-database": "rate(1 hour)"} {
		tpl := shape(t, name)
		schedule := one[rule](t, tpl, "AWS::Events::Rule", "SweepSchedule")
		assert.Equal(t, expression, schedule.ScheduleExpression)
		assert.Equal(t, tpl.arn(t, "AWS::Lambda::Function", "sweeper"), schedule.Targets[0].Arn)
	}
}
