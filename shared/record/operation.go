package record

import (
	"encoding/json"
	"time"

	"github.com/tablemount/tablemount/shared/refusal"
)

// Arrival is an object that is, or is about to be, at a version's reserved key.
type Arrival struct {
	Kind   Kind   `json:"kind"`
	FileID string `json:"file_id"`
	Key    string `json:"key"`
	Size   int64  `json:"size"`
	// CopyOf is the version whose bytes a restore is still to copy there.
	CopyOf int `json:"copy_of,omitempty"`
	// StagedKey and StagedETag are the object whose bytes an upload's completion is still to copy there.
	StagedKey  string `json:"staged_key,omitempty"`
	StagedETag string `json:"staged_etag,omitempty"`
	// SHA256 is the hash of a body that passed through the service.
	SHA256 string `json:"sha256,omitempty"`
	// NewFile is set when the file was added for this arrival alone, and goes if that fails.
	NewFile bool `json:"new_file,omitempty"`
}

// Upload is a caller's permission to write one version straight to S3.
type Upload struct {
	ID          string
	FileID      string
	Owner       string
	Key         string
	Size        int64
	MultipartID string
}

// OperationState is how far an operation has come.
type OperationState string

// The states of an operation.
const (
	Running   OperationState = "running"
	Succeeded OperationState = "succeeded"
	Failed    OperationState = "failed"
)

// Advance is how far one stage of a folder's backfill has come.
type Advance struct {
	Stage string `json:"stage" enum:"reading,writing,verifying"`
	Done  int    `json:"done" doc:"The parts that this stage is done with"`
	Total int    `json:"total"`
}

// Operation is a call that goes on after its answer.
type Operation struct {
	ID        string           `json:"id"`
	State     OperationState   `json:"state" enum:"running,succeeded,failed"`
	Result    json.RawMessage  `json:"result,omitempty" doc:"What the call would have answered"`
	Problem   *refusal.Problem `json:"problem,omitempty"`
	CreatedAt time.Time        `json:"created_at"`
	Progress  *Advance         `json:"progress,omitempty" doc:"How far the reading of a folder has come"`

	Owner    string          `json:"-"`
	Task     json.RawMessage `json:"-"`
	Attempts int             `json:"-"`
}
