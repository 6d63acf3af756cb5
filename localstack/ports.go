package localstack

import (
	"fmt"
	"hash/crc32"
	"net"
	"path/filepath"
	"slices"
	"strconv"
)

type ports struct {
	Service  int `json:"service"`
	Webhook  int `json:"webhook"`
	Trino    int `json:"trino"`
	S3       int `json:"s3"`
	Postgres int `json:"postgres"`
	Glue     int `json:"glue"`
}

// preferredPorts gives the usual stack memorable ports, and any other a block chosen
// by its folder, so that stacks seldom take each other's while one is down. All lie
// below the range that the kernel hands to outgoing connections.
func preferredPorts(home string) ports {
	first := 8470
	if usual, err := stateFolder(); err != nil || home != filepath.Join(usual, "tablemount") {
		first = 20000 + 10*int(crc32.ChecksumIEEE([]byte(home))%1000)
	}
	return ports{Service: first, Webhook: first + 1, Trino: first + 2, S3: first + 3, Postgres: first + 4, Glue: first + 5}
}

// of returns the ports that a part listens on.
func (p *ports) of(part Part) []*int {
	return map[Part][]*int{Postgres: {&p.Postgres}, S3: {&p.S3}, Glue: {&p.Glue}, Trino: {&p.Trino}, Service: {&p.Service, &p.Webhook}}[part]
}

// nextFree returns the first port above the given one that is free and not meant for another part.
func (p *ports) nextFree(after int) (int, error) {
	const tries = 1000
	planned := []int{p.Service, p.Webhook, p.Trino, p.S3, p.Postgres, p.Glue}
	for port := after + 1; port <= after+tries; port++ {
		if !slices.Contains(planned, port) && isFree(port) {
			return port, nil
		}
	}
	return 0, fmt.Errorf("cannot listen on any loopback port from %d to %d", after, after+tries)
}

// leaveTakenPorts moves a stopped part off the ports that other programs now hold.
func (s Stack) leaveTakenPorts(p *ports, part Part) error {
	for _, port := range p.of(part) {
		if isFree(*port) {
			continue
		}
		next, err := p.nextFree(*port)
		if err != nil {
			return err
		}
		s.say("%s: port %d is taken, using %d", part, *port, next)
		*port = next
	}
	return nil
}

func isFree(port int) bool {
	listener, err := net.Listen("tcp", loopback(port))
	return err == nil && listener.Close() == nil
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
