package localstack

import (
	"context"
	"fmt"

	"github.com/tablemount/tablemount/localstack/install"
)

// Variant is a stack with one part exchanged. Each lives in a home of its own, beside the usual one.
type Variant string

// VariantVariable names the environment variable that chooses a variant.
const VariantVariable = "TABLEMOUNT_STACK"

// The variants. The empty one is the usual stack.
const (
	// WithLocalStack has LocalStack as its S3, which also gives it SQS, EventBridge and Secrets Manager.
	WithLocalStack Variant = "localstack"
	// WithTrino476 has Trino 476 in place of 434.
	WithTrino476 Variant = "trino-476"
	// WithGlue and WithGlue476 have an emulator of Glue as the Hive catalog's metastore, under either Trino.
	WithGlue    Variant = "glue"
	WithGlue476 Variant = "glue-476"
)

// HasRecentTrino reports whether the variant runs Trino 476.
func (v Variant) HasRecentTrino() bool { return v == WithTrino476 || v == WithGlue476 }

// HasGlue reports whether the variant's metastore is Glue.
func (v Variant) HasGlue() bool { return v == WithGlue || v == WithGlue476 }

// parts are in the order of starting: each needs only those before it.
func (v Variant) parts() []Part {
	if v.HasGlue() {
		return []Part{Postgres, S3, Glue, Trino, Service}
	}
	return []Part{Postgres, S3, Trino, Service}
}

// home returns where the variant lives, given the usual stack's folder.
func (v Variant) home(usual string) (string, error) {
	switch v {
	case "":
		return usual, nil
	case WithLocalStack, WithTrino476, WithGlue, WithGlue476:
		return usual + "-" + string(v), nil
	default:
		return "", fmt.Errorf("%s is %q; set it to %s, %s, %s or %s, or unset it", VariantVariable, v, WithLocalStack, WithTrino476, WithGlue, WithGlue476)
	}
}

// programs says where a stack's installed programs are.
type programs struct {
	postgresBin string
	trino       install.Trino
	// s3 is versitygw, or the Python that holds LocalStack.
	s3 string
	// glue is the Python that holds MiniStack.
	glue string
}

// install fills the cache with what the variant runs.
func (v Variant) install(ctx context.Context, in install.Installer) (found programs, err error) {
	trino, s3 := in.Trino, in.Versitygw
	switch v {
	case WithLocalStack:
		s3 = in.LocalStack
	case WithTrino476, WithGlue476:
		trino = in.RecentTrino
	}
	steps := []func(context.Context) error{install.Into(&found.postgresBin, in.Postgres), install.Into(&found.trino, trino), install.Into(&found.s3, s3)}
	if v.HasGlue() {
		steps = append(steps, install.Into(&found.glue, in.MiniStack))
	}
	err = install.Together(ctx, steps...)
	return found, err
}
