package localstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tablemount/tablemount/localstack/install"
)

const (
	startTimeout = 4 * time.Minute
	// reviveTimeout is how long a part found running may stay silent before it is restarted.
	reviveTimeout = time.Minute
)

var errExited = errors.New("it exited")

// Options adjust Up.
type Options struct {
	// Without names parts not to start. One that runs already is left alone.
	Without []Part
	// Binary is the tablemount program to serve with. The default is the running one.
	Binary string
}

// starter is one run of Up.
type starter struct {
	Stack
	*state
	programs programs
	binary   string
}

// Up installs what is missing, starts each part that is stopped or out of date,
// and returns when all are healthy. After a failure the healthy parts keep running.
func (s Stack) Up(ctx context.Context, options Options) (Env, error) {
	if err := s.claimHome(); err != nil {
		return Env{}, fmt.Errorf("%w; set TABLEMOUNT_HOME to a new folder that you can write", err)
	}
	lock, err := s.lock(ctx, toChange)
	if err != nil {
		return Env{}, err
	}
	defer lock.Close()

	u := starter{Stack: s, binary: options.Binary}
	if err := u.plan(ctx); err != nil {
		return Env{}, err
	}
	for _, part := range s.Variant.parts() {
		if slices.Contains(options.Without, part) {
			continue
		}
		if err := u.bringUp(ctx, part); err != nil {
			return Env{}, fmt.Errorf("%s: %w", part, err)
		}
	}
	u.Omitted = options.Without
	return s.env(u.state), s.saveState(u.state)
}

// plan installs the programs and settles the ports, which every part's configuration needs.
func (u *starter) plan(ctx context.Context) (err error) {
	if u.state, err = u.loadState(); err != nil {
		return err
	}
	if u.programs, err = u.Variant.install(ctx, install.In(u.Cache, u.progress())); err != nil {
		return err
	}
	for _, part := range u.Variant.parts() {
		_, running, err := u.daemon(part).Find()
		if err == nil && !running {
			err = u.leaveTakenPorts(&u.Ports, part)
		}
		if err != nil {
			return err
		}
	}
	if err := u.saveState(u.state); err != nil {
		return err
	}
	return u.writeServiceConfig()
}

// bringUp leaves one part healthy and holding what the stack needs in it.
func (u *starter) bringUp(ctx context.Context, part Part) error {
	switch part {
	case Postgres:
		return u.upPostgres(ctx)
	case S3:
		if u.Variant == WithLocalStack {
			return u.upLocalStack(ctx)
		}
		return u.upS3(ctx)
	case Glue:
		return u.upGlue(ctx)
	case Trino:
		return u.upTrino(ctx)
	default:
		return u.upService(ctx)
	}
}

// ensure keeps a part that is current and answers, and otherwise starts it anew.
func (u *starter) ensure(ctx context.Context, part Part, how launch) error {
	process, running, err := u.daemon(part).Find()
	switch {
	case err != nil:
		return err
	case !running:
		u.say("%s: starting", part)
	case process.Fingerprint != how.fingerprint():
		u.say("%s: restarting, as its program or configuration changed", part)
	default:
		if err := u.await(ctx, part, reviveTimeout); err == nil || ctx.Err() != nil {
			return err
		}
		u.say("%s: restarting, as it does not answer", part)
	}
	if err := u.stop(ctx, part); err != nil {
		return err
	}
	return u.start(ctx, part, how)
}

func (u *starter) start(ctx context.Context, part Part, how launch) error {
	began, daemon := time.Now(), u.daemon(part)
	if how.prepare != nil {
		if err := how.prepare(ctx); err != nil {
			return err
		}
	}
	if err := daemon.Start(how.command(context.WithoutCancel(ctx)), how.fingerprint()); err != nil {
		return err
	}
	if err := u.await(ctx, part, startTimeout); err != nil {
		if ctx.Err() != nil {
			return fmt.Errorf("interrupted while starting; `tablemount local up` resumes and `down` stops: %w", err)
		}
		return fmt.Errorf("did not start: %w. The end of %s:\n%s", err, daemon.LogPath, daemon.LogTail())
	}
	u.say("%s: ready at %s (%.1f s)", part, u.address(part), time.Since(began).Seconds())
	return nil
}

// await waits until a part answers, exits or runs out of time.
func (u *starter) await(ctx context.Context, part Part, limit time.Duration) error {
	for deadline := time.Now().Add(limit); ; {
		if _, running, err := u.daemon(part).Find(); err != nil || !running {
			return cmp.Or(err, errExited)
		}
		err := u.probe(ctx, u.state, part)
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("no answer in %s: %w", limit, err)
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
