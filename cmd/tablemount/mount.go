package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/refusal"
)

type mountCommand struct {
	remote
	upload               uploadFlags
	choices              choiceFlags
	watch                watchFlags
	name, connection     string
	missing              string
	folder               folderFlags
	reset, acceptColumns bool
	replace, allSheets   bool
	// sheet is set for each table of --all-sheets.
	sheet  string
	target targetFlags
}

func newMountCommand() *cobra.Command {
	m := &mountCommand{}
	cmd := &cobra.Command{
		Use:   "mount FILE|FOLDER|s3://BUCKET/KEY|REFERENCE",
		Short: "Make a file or a folder a table, or bring its table up to date",
		Long: `Upload a file if it is not in S3 yet, register it, and print the table and a query to start from.

Run it again, and it writes a new version if the bytes differ and otherwise changes nothing.
The table keeps its id, its name and every earlier choice that no flag changes, and only what is new is printed.

With --all, every matching file of a folder is a part of one table. A local folder is uploaded,
and later runs send only what has changed. If it lacks a file that was sent before, --missing must say
whether that stays in the table.`,
		Example: `  tablemount mount vendors.csv
  tablemount mount --typed --repair --name rebates 'Q3 export.csv'
  tablemount mount budget.xlsx --all-sheets
  tablemount mount s3://vendor-drops/acme/ --match 'keys_*.csv' --storage copy
  tablemount mount s3://vendor-drops/orders/ --match '**/*.csv' --all --typed
  tablemount mount ./exports --all
  tablemount mount ./today --all --as exports --missing keep
  tablemount mount s3://vendor-drops/stock.csv --max-row-change 30% --unique sku --expect-every 26h
  curl -s https://example.com/feed.jsonl | tablemount mount - --as feed.jsonl
  table=$(tablemount mount --json vendors.csv | jq -r .query_table)`,
		Args: cobra.ExactArgs(1),
		RunE: m.run(m.mount),
	}
	m.addFlags(cmd)
	m.addConnectionFlag(cmd, &m.connection, "the connection's `name` (default: the table's own, $"+connectionVariable+", or your only one)")
	cmd.Flags().StringVarP(&m.name, "name", "n", "", "the table's `name`, after your persona's prefix (default: the file's)")
	m.folder.add(cmd)
	cmd.Flags().StringVar(&m.missing, "missing", "", "`what` to do with the files that were sent before and that a local folder lacks: keep or remove")
	restrict(cmd, "missing", "keep", "remove")
	m.upload.add(cmd)
	cmd.Flags().StringVar(&m.upload.key, "idempotency-key", "", "a `word` that makes a repeat of this command store no second version")
	m.choices.add(cmd)
	m.watch.add(cmd)
	cmd.Flags().BoolVar(&m.reset, "reset", false, "forget the table's earlier choices")
	cmd.Flags().BoolVar(&m.acceptColumns, "accept-columns", false, "move a table that its --on-schema-change rule holds back")
	cmd.Flags().BoolVar(&m.replace, "replace", true, "--replace=false refuses to replace a table over another file or of another owner")
	cmd.Flags().BoolVar(&m.allSheets, "all-sheets", false, "make a table of each visible sheet of a workbook, named after both")
	m.target.add(cmd)
	return cmd
}

// mounted is a table, with what became of its file.
type mounted struct {
	client.Table
	FileChange   fileChange `json:"file_change"`
	TableChanges []string   `json:"table_changes"`

	before *client.Table
}

func (m *mountCommand) mount(ctx context.Context, s *session, args []string) error {
	if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
		return m.mountFolder(ctx, s, args[0])
	}
	source, err := m.openSource(ctx, s, args[0])
	if err != nil {
		return err
	}
	defer source.close()
	if source.local != nil && m.target != (targetFlags{}) {
		return misuse("--version and --if-version are for a file that is already stored; give its reference, or see tablemount move")
	}
	if m.allSheets {
		return m.mountSheets(ctx, s, source)
	}
	earlier, err := m.earlierTable(ctx, s, source)
	if err != nil {
		return err
	}
	request, err := m.request(ctx, s, earlier, source.local == nil && source.files[0].Mode == client.All)
	if err != nil {
		return err
	}
	file, err := m.deliver(ctx, s, source, earlier, request)
	if err != nil {
		return err
	}
	return m.finish(ctx, s, file, earlier, request)
}

// finish registers a stored file and prints its table. It ends with exitPartial if a part is left out.
func (m *mountCommand) finish(ctx context.Context, s *session, file stored, earlier *client.Table, request client.Registration) error {
	if earlier != nil {
		file.forgetBehind(*earlier)
	}
	s.remarkOnTables(file)
	table, err := m.register(ctx, s, file, earlier, request)
	if err == nil {
		err = s.result(table, func(p *page) { p.update(earlier, table.Table) })
	}
	if err == nil && table.OnBadPart == client.LeaveOut && table.FollowError != "" {
		s.remark("Not every part is in the table. tablemount parts %s --state held lists the others.", table.Name())
		return exitError{code: exitPartial}
	}
	return err
}

// deliver stores a local file, and says what that did.
func (m *mountCommand) deliver(ctx context.Context, s *session, source mountSource, earlier *client.Table, request client.Registration) (stored, error) {
	if err := m.requireRoom(ctx, s, source, earlier, request.Connection); err != nil {
		return stored{}, err
	}
	file, err := m.send(ctx, s, source, earlier, request)
	if err != nil {
		return file, err
	}
	s.remark("%s", file.sentence())
	return file, nil
}

// forgetBehind is for a table that is about to be registered again, so that it is no news that it is behind.
func (f *stored) forgetBehind(t client.Table) {
	f.TableChanges = slices.DeleteFunc(f.TableChanges, func(change string) bool {
		return strings.HasPrefix(change, t.QueryTable+" on "+t.Connection+" is ")
	})
}

func (s *session) remarkOnTables(file stored) {
	for _, change := range file.TableChanges {
		s.remark("%s", inFlags(change))
	}
}

func (m *mountCommand) register(ctx context.Context, s *session, file stored, earlier *client.Table, request client.Registration) (mounted, error) {
	if err := m.respectHold(ctx, s, file.Reference, earlier, &request); err != nil {
		return mounted{}, err
	}
	table, err := s.Register(ctx, file.Reference, request)
	if problem, ok := errors.AsType[*refusal.Problem](err); ok && earlier != nil && exitCodeOf(problem) == exitFailed {
		s.addStanding(ctx, problem, earlier.ID)
	}
	return mounted{table, file.Change, file.TableChanges, earlier}, err
}

// addStanding tells what readers get after a refusal. It only advises, so a failed look-up adds nothing.
func (s *session) addStanding(ctx context.Context, problem *refusal.Problem, id string) {
	now, err := s.Table(ctx, id)
	if err != nil || !now.Stale {
		return
	}
	problem.Detail = fmt.Sprintf("%s stays on version %d. %s", now.QueryTable, now.Version, problem.Detail)
	if len(now.FailedChecks) > 0 {
		problem.Detail += fmt.Sprintf(" Next: tablemount diff %s, or tablemount move %[1]s --accept.", now.Name())
	}
}

// request starts from the earlier table's choices, since the service takes each request as the whole of them.
func (m *mountCommand) request(ctx context.Context, s *session, earlier *client.Table, ofParts bool) (request client.Registration, err error) {
	switch {
	case earlier == nil:
		request.TableName = m.name
		if request.Connection, err = s.connection(ctx, m.connection); err != nil {
			return request, err
		}
	case m.reset:
		request.Connection, request.TableName = earlier.Connection, earlier.Name()
	default:
		request = earlier.Registration()
	}
	if ofParts { // the table may have been over the other kind of file
		request.Repair = false
	} else {
		request.OnBadPart = ""
	}
	request.Version, request.IfVersion = int(m.target.version), int(m.target.ifVersion)
	if !m.replace {
		request.Replace = &m.replace
	}
	before := spellChoices(request)
	if request, err = m.choices.over(request); err == nil {
		request.Watch, err = m.watch.over(request.Watch)
	}
	kept := slices.DeleteFunc(spellChoices(request), func(flag string) bool { return !slices.Contains(before, flag) })
	if request.Options.Sheet = cmp.Or(m.sheet, request.Options.Sheet); err == nil && len(kept) > 0 && m.sheet == "" {
		s.remark("Keeping the table's earlier choices: %s", strings.Join(kept, " "))
	}
	return request, err
}

func (m *mountCommand) send(ctx context.Context, s *session, source mountSource, earlier *client.Table, request client.Registration) (stored, error) {
	if source.local == nil {
		return stored{source.files[0].File, fileInPlace, []string{}}, nil
	}
	target, err := source.target(ctx, s, earlier, m.name != "")
	if err != nil {
		return stored{}, err
	}
	accepted := []client.Likeness{client.Same, client.SameBeforeRepair}
	if earlier != nil && !reflect.DeepEqual(earlier.Options, request.Options) {
		accepted = accepted[:1] // a repair under another dialect or encoding must be made again
	}
	return s.store(ctx, *source.local, client.Resource, target, accepted...)
}

// respectHold stops a routine mount from undoing a move back, or from overriding additive or freeze: registering again takes any columns.
func (m *mountCommand) respectHold(ctx context.Context, s *session, file client.Reference, earlier *client.Table, request *client.Registration) error {
	if earlier == nil || m.acceptColumns || request.Version != 0 || earlier.File.Reference != file {
		return nil
	}
	rule := cmp.Or(request.OnSchemaChange, client.FollowAnyChange)
	now, err := s.Table(ctx, earlier.ID)
	switch {
	case err != nil || !now.Follow || !now.Stale:
		return err
	case now.MovedBack:
		request.Version = now.Version
		return nil
	case rule == client.FollowAnyChange, len(now.FailedChecks) > 0 && !slices.Contains(refusal.OptionsIn(now.FollowError), "on_schema_change"):
		return nil
	case now.FollowError == "": // it has yet to follow, and a move asks the rule
		_, err = s.MoveTable(ctx, now.ID, client.TableMove{IfVersion: request.IfVersion})
		return err
	}
	return refusal.ProblemOf(refusal.New(refusal.Conflict, "table_held_back",
		strings.TrimSpace(fmt.Sprintf("%s stays on version %d. %s", now.QueryTable, now.Version, now.FollowError)),
		"Or give mount --accept-columns, to register it again with whatever columns the file has now."))
}
