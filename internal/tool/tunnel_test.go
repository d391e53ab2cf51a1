package tool

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"strings"
	"testing"
)

// tunnel joins the sender of a CONNECT to address, whichever host it asked for.
func tunnel(w http.ResponseWriter, address string) error {
	far, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer near.Close()
	if _, err := io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
	return nil
}

// The names are never looked up or dialled: every tunnel leads to the test's own site.
func TestHTTPSThroughAProxyWithAnExtraAuthority(t *testing.T) {
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s%s key=%s proxy=%s", r.Host, r.RequestURI, r.Header.Get("X-Key"), r.Header.Get("Proxy-Authorization"))
	}))
	defer site.Close()
	login := "Basic " + base64.StdEncoding.EncodeToString([]byte("ann:open"))
	proxy, tunnels := numbered(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || !strings.HasSuffix(r.RequestURI, ":443") ||
			r.Header.Get("Proxy-Authorization") != login || r.Header.Get("X-Key") != "" {
			t.Errorf("the proxy got %s %s with %v", r.Method, r.RequestURI, r.Header)
		}
		if err := tunnel(w, site.Listener.Addr().String()); err != nil {
			t.Error(err)
		}
	})
	for name, value := range map[string]string{"HTTPS_PROXY": strings.Replace(proxy, "//", "//ann:open@", 1), "NO_PROXY": ""} {
		t.Setenv(name, value)
		t.Setenv(strings.ToLower(name), value)
	}
	start := func() bench {
		b := newBench(t, Options{}, "", "http.get")
		b.network().lookup = func(context.Context, string, string) ([]netip.Addr, error) { return nil, errors.New("no such host") }
		return b
	}
	get := getting("https://example.com/a", `headers: {"x-key": "k"}`, "[r.body, Date.parse(r.tls.expiresAt)]")
	start().want(get, "!x509:")

	_, _ = x509.SystemCertPool() // it is read once, and must not take this test's variable for good
	dir := tree(t, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}))})
	t.Setenv("SSL_CERT_FILE", filepath.Join(dir, "ca.pem"))
	b := start()
	b.want(get, fmt.Sprintf(`["example.com/a key=k proxy=",%d]`, site.Certificate().NotAfter.UnixMilli()))
	b.want(getting("https://other.example/", "", "r.body"), "!not other.example")
	if n := tunnels.Load(); n != 3 {
		t.Errorf("%d tunnels, want 3", n)
	}
}
