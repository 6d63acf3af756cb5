package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/refusal"
	"github.com/tablemount/tablemount/shared/trino"
)

func newDoctorCommand() *cobra.Command {
	r := remote{admin: true}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check each connection, permission and denial, and say how to fix what fails",
		Long: `Check that the service answers, accepts your token, and runs your queries.

For an administrator, the service also tries its database, bucket and granted prefixes, what each
Trino identity may and may not do, and the catalog settings that would misread a file.
It does so on small files and tables that it removes again. The exit code is 1 when a check fails.`,
		Example: `  tablemount doctor
  tablemount doctor --json | jq '.checks[] | select(.verdict == "failed")'`,
		Args: cobra.NoArgs,
		RunE: r.run(func(ctx context.Context, s *session, _ []string) error {
			e := &checkup{session: s}
			if e.run(ctx); ctx.Err() != nil {
				return ctx.Err()
			}
			diagnosis := client.Diagnosis{Healthy: countOf(e.checks, client.Failed) == 0, Checks: e.checks}
			if err := s.result(diagnosis, func(p *page) { p.checks(e.checks) }); err != nil || diagnosis.Healthy {
				return err
			}
			return exitError{code: exitFailed}
		}),
	}
	r.addFlags(cmd)
	return cmd
}

// checkup is what any caller can try from where they are, followed by the service's own checks.
type checkup struct {
	*session
	checks []client.Check
}

// record adds a check, which passed if err is nil and otherwise gets the verdict.
func (e *checkup) record(verdict client.Verdict, id, claim, fix string, err error) bool {
	check := client.Check{ID: id, Subject: "service " + e.url, Claim: claim, Verdict: client.Passed}
	if err != nil {
		check.Verdict, check.Detail, check.Fix = verdict, err.Error(), fix
	}
	e.checks = append(e.checks, check)
	return err == nil
}

func (e *checkup) run(ctx context.Context) {
	me, err := e.Me(ctx)
	silence := err
	if problem, ok := errors.AsType[*refusal.Problem](err); ok && exitCodeOf(problem) == exitDenied {
		silence = nil
	}
	if !e.record(client.Failed, "service_answers", "It answers, and so does its database",
		"Check --url or "+urlVariable+", with the stage if it has one. If the platform failed, the service's log has the cause.", silence) {
		return
	}
	claim := "It accepts your token"
	if err == nil {
		claim += fmt.Sprintf(", as %s with the persona %s", me.Address, me.Persona)
	}
	if !e.record(client.Failed, "token_accepted", claim, "Renew the token, or have an administrator run tablemount keys create.", err) {
		return
	}
	connections, err := e.connectionNames(ctx)
	if err == nil && len(connections) == 0 {
		err = errors.New("your persona is granted none")
	}
	e.record(client.Warning, "connection_granted", "You have a connection on which to mount files",
		"Have an administrator add one to your persona's connections.", err)
	for _, connection := range connections {
		e.checkConnection(ctx, connection)
	}
	e.askService(ctx)
}

func (e *checkup) checkConnection(ctx context.Context, connection string) {
	_, err := e.Query(ctx, client.Query{Connection: connection, SQL: trino.SelectVersion})
	e.record(client.Failed, "query_runs", "You can run a query on "+connection,
		"An administrator's tablemount doctor shows which part of the connection is wrong.", err)

	tables, _, err := e.listTables(ctx, client.TableFilter{Connection: connection}, 0)
	tables = slices.DeleteFunc(tables, func(t client.Table) bool { return !t.File.Yours || t.FollowError == "" })
	if len(tables) > 0 {
		err = fmt.Errorf("%s behind, such as %s: %s", counted(len(tables), "table"), tables[0].QueryTable, inFlags(tables[0].FollowError))
	}
	e.record(client.Warning, "tables_current", "The tables over your files on "+connection+" keep up with them",
		"tablemount tables TABLE says why one is behind. Mount its file again once that is put right.", err)
}

func (e *checkup) askService(ctx context.Context) {
	const id, claim = "service_examined", "It tried its own connections, permissions and denials"
	diagnosis, err := e.Doctor(ctx)
	if problem, ok := errors.AsType[*refusal.Problem](err); ok && problem.Code == "admin_only" {
		e.record(client.Skipped, id, claim, "Run tablemount doctor with an administrator's key.", err)
		return
	}
	e.record(client.Failed, id, claim, "The service's log has the cause.", err)
	e.checks = append(e.checks, diagnosis.Checks...)
}

func countOf(checks []client.Check, verdict client.Verdict) int {
	return len(keep(checks, func(c client.Check) bool { return c.Verdict == verdict }))
}

var verdictMarks = map[client.Verdict]string{client.Passed: "ok", client.Warning: "warn", client.Failed: "FAIL", client.Skipped: "skip"}

func (p *page) checks(checks []client.Check) {
	for i, check := range checks {
		if i == 0 || check.Subject != checks[i-1].Subject {
			p.line("%s", check.Subject)
		}
		p.line("  %-4s  %s", verdictMarks[check.Verdict], check.Claim)
		if check.Detail != "" {
			p.line("        Found: %s", check.Detail)
		}
		if check.Fix != "" {
			p.line("        Fix:   %s", check.Fix)
		}
	}
	tally := []string{fmt.Sprintf("%d passed, %d failed", countOf(checks, client.Passed), countOf(checks, client.Failed))}
	if n := countOf(checks, client.Warning); n > 0 {
		tally = append(tally, counted(n, "warning"))
	}
	if n := countOf(checks, client.Skipped); n > 0 {
		tally = append(tally, fmt.Sprintf("%d skipped", n))
	}
	p.blank()
	p.line("%s.", strings.Join(tally, ", "))
}
