// Package porttest finds ports for tests whose servers cannot be told to take any.
package porttest

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"testing"
)

// The range lies below those from which Linux and macOS pick ports themselves. A port
// from port 0 would not do: any connection may take it before the server starts.
const (
	first = 20000
	count = 10000
)

var given atomic.Int64

// Free returns a loopback port that nothing listens on, and that this process has not been given before.
func Free(t testing.TB) int {
	t.Helper()
	for range 1000 {
		port := first + (os.Getpid()*97+int(given.Add(1)))%count // test processes start far apart
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			_ = l.Close()
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}
