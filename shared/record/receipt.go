package record

import "encoding/json"

// Receipt is what came of a file write that may be repeated. With neither an operation nor
// an answer, it is that of a write which failed, or whose process died.
type Receipt struct {
	// ID stands for the caller and their key.
	ID          string
	Fingerprint string
	Arrival     Arrival
	// UploadID is set when the request started or completed a presigned upload.
	UploadID    string
	OperationID string
	Answer      json.RawMessage
}
