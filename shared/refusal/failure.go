package refusal

import (
	"cmp"
	"errors"
	"fmt"
)

// Stage names the step at which the platform failed. It is all a caller learns:
// the underlying error can carry addresses, and goes to the log and the audit trail.
type Stage string

// The stages of the service's work.
const (
	StageDatabase    Stage = "database"
	StageLock        Stage = "lock"
	StageReadFile    Stage = "read_file"
	StageWriteFile   Stage = "write_file"
	StageListFiles   Stage = "list_files"
	StageCatalog     Stage = "read_catalog"
	StageCreateTable Stage = "create_table"
	StageVerify      Stage = "verify"
	StageCreateView  Stage = "create_view"
	StageDrop        Stage = "drop_table"
	StageLoad        Stage = "load"
	StageSign        Stage = "sign"
	StageQuery       Stage = "query"
	StageQueue       Stage = "queue"
	StageIssuer      Stage = "identity_provider"
	StageInternal    Stage = "internal"
)

// doing says what the platform was doing at each stage.
var doing = map[Stage]string{
	StageDatabase: "using its database", StageLock: "waiting for other work", StageReadFile: "reading the file", StageWriteFile: "saving the file",
	StageListFiles: "listing files in S3", StageCatalog: "reading Trino's catalog", StageCreateTable: "creating the table", StageVerify: "verifying the rows",
	StageCreateView: "publishing the table", StageDrop: "dropping the table", StageLoad: "loading the rows", StageSign: "signing a request",
	StageQuery: "running the query", StageQueue: "queueing the work", StageIssuer: "asking the identity provider",
}

// Failure is a fault of the platform rather than of the request. Trying again may work.
type Failure struct {
	Stage Stage
	Err   error
}

func (f *Failure) Error() string { return fmt.Sprintf("%s: %v", f.Stage, f.Err) }

func (f *Failure) Unwrap() error { return f.Err }

// At marks err as a failure at stage. Nil, a refusal and an error that already
// has a stage pass through.
func At(stage Stage, err error) error {
	if _, staged := errors.AsType[*Failure](err); err == nil || staged || In(err) != nil {
		return err
	}
	return &Failure{Stage: stage, Err: err}
}

// StageOf returns the stage at which err happened.
func StageOf(err error) Stage {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Stage
	}
	return StageInternal
}

// Public returns the words for err that any caller may see.
func Public(err error) string {
	if r := In(err); r != nil {
		return r.Error()
	}
	return fmt.Sprintf("The platform failed while %s.", cmp.Or(doing[StageOf(err)], "handling the request"))
}

// AfterRepair is an error that came after the caller's file was corrected, which they must still be told.
type AfterRepair struct {
	Repaired string
	Err      error
}

func (a *AfterRepair) Error() string { return a.Err.Error() + " " + a.Repaired }

func (a *AfterRepair) Unwrap() error { return a.Err }

// AfterSave is an error that came after an export was saved, which the caller must still be told.
type AfterSave struct {
	// Reference names the saved file, and Saved says in sentences what it holds.
	Reference, Saved string
	Err              error
}

func (a *AfterSave) Error() string { return a.Saved + " " + a.Err.Error() }

func (a *AfterSave) Unwrap() error { return a.Err }

// Partial is an error of a change that was made in part, or may have been. Note tells the caller so, in sentences.
type Partial struct {
	Note string
	Err  error
}

func (p *Partial) Error() string { return p.Err.Error() + " " + p.Note }

func (p *Partial) Unwrap() error { return p.Err }
