package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tablemount/tablemount/localstack"
	"github.com/tablemount/tablemount/shared/client"
	"github.com/tablemount/tablemount/shared/refusal"
)

// The variables that stand in for flags.
const (
	urlVariable        = "TABLEMOUNT_URL"
	tokenVariable      = "TABLEMOUNT_TOKEN"
	connectionVariable = "TABLEMOUNT_CONNECTION"
)

// remote is the flags of every command that calls a service.
type remote struct {
	url, token string
	asJSON     bool
	// admin picks the local stack's administrator when no token is given.
	admin bool
}

func (r *remote) addFlags(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVar(&r.url, "url", "", "the service's `address` (default $"+urlVariable+", then the local stack)")
	flags.StringVar(&r.token, "token", "", "an API key or OIDC token (default $"+tokenVariable+", then the local stack's)")
	flags.BoolVar(&r.asJSON, "json", false, "print the result, or the error, as JSON")
}

// locate returns the service's address and the token. The local stack's key never goes to another address.
func (r *remote) locate(ctx context.Context) (url, token string, err error) {
	url, token = cmp.Or(r.url, os.Getenv(urlVariable)), cmp.Or(r.token, os.Getenv(tokenVariable))
	switch {
	case url != "" && token == "":
		return "", "", misuse("there is an address but no token: give --token or set %s", tokenVariable)
	case url != "":
		return url, token, nil
	}
	stack, err := localstack.Running(ctx)
	if err != nil {
		return "", "", exitError{exitUnavailable, fmt.Errorf("%w, or set %s and %s to use another service", err, urlVariable, tokenVariable)}
	}
	if stack.Token == "" {
		return "", "", exitError{exitUnavailable, errors.New("the local stack runs without the service: run `tablemount local up`")}
	}
	if r.admin {
		stack.Token = stack.TokenAdmin
	}
	return stack.URL, cmp.Or(token, stack.Token), nil
}

// session is one command's use of a service.
type session struct {
	*client.Client
	console
	url string
}

func (r *remote) open(cmd *cobra.Command) (*session, error) {
	url, token, err := r.locate(cmd.Context())
	if err != nil {
		return nil, err
	}
	s := &session{console: console{out: cmd.OutOrStdout(), errOut: cmd.ErrOrStderr(), asJSON: r.asJSON}, url: url}
	if s.Client, err = client.New(url, token); err != nil {
		return nil, exitError{exitMisuse, err}
	}
	s.Waiting = func(id string) { s.remark("Waiting for operation %s, which goes on if you interrupt.", id) }
	s.Advancing = s.backfillProgress()
	return s, nil
}

// run makes a command's RunE. It gives each error its exit code, and under --json prints it as a problem document.
func (r *remote) run(work func(context.Context, *session, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := r.open(cmd)
		if err == nil {
			err = work(cmd.Context(), s, args)
		}
		if err == nil {
			return nil
		}
		exit, problem := classify(cmd.Context(), err)
		if r.asJSON && problem != nil {
			_ = writeJSON(cmd.OutOrStdout(), problem) // the first error is the one to report
		}
		return exit
	}
}

type completer = func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective)

// complete offers what the service lists. An error offers nothing, since a shell has nowhere to show it.
func (r *remote) complete(list func(ctx context.Context, s *session, typed string) ([]string, error)) completer {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		s, err := r.open(cmd)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		words, _ := list(ctx, s, typed)
		for i, word := range words {
			words[i] = terminalText(word)
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func offer(cmd *cobra.Command, flag string, words ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

func (r *remote) addConnectionFlag(cmd *cobra.Command, name *string, usage string) {
	cmd.Flags().StringVarP(name, "connection", "c", "", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("connection", r.complete(func(ctx context.Context, s *session, _ string) ([]string, error) {
		return s.connectionNames(ctx)
	})))
}

func (s *session) connectionNames(ctx context.Context) (names []string, err error) {
	connections, err := s.Connections(ctx)
	for _, connection := range connections {
		names = append(names, connection.Name)
	}
	return names, err
}

// connection returns the one that was asked for, or the caller's only table connection.
func (s *session) connection(ctx context.Context, asked string) (string, error) {
	if name := cmp.Or(asked, os.Getenv(connectionVariable)); name != "" {
		return name, nil
	}
	names, err := s.connectionNames(ctx)
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", refusal.ProblemOf(refusal.New(refusal.Forbidden, "connection_not_granted", "Your persona has no connection that holds tables.",
			"Ask an administrator for one, or name a read-only one with --connection."))
	case len(names) > 1:
		return "", misuse("choose one of the connections %s with --connection or %s", strings.Join(names, ", "), connectionVariable)
	}
	return names[0], nil
}
