package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/figures"
	"github.com/provider-slo/provider-slo/internal/fleet/ui"
)

type uiFlags struct {
	*selection
	listen             string
	hosts              []string
	noBrowser, noToken bool
}

func (a *app) uiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Show the fleet's SLOs, routing and reports in a browser",
		Long: `Show the fleet's SLOs, routing and reports in a browser, until it is stopped.

It only reads, with your own rights. The first line of its output is the page's
URL, with the token that the page asks for.`,
		Example: `  kubectl slo ui

  # On the port that the provider config's links.dashboard names
  kubectl slo ui --listen 127.0.0.1:8484 --no-browser`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	f := uiFlags{selection: selectionFlags(cmd)}
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:0", "The address to listen on. Port 0 is any free one")
	cmd.Flags().BoolVar(&f.noBrowser, "no-browser", false, "Only print the URL")
	cmd.Flags().StringArrayVar(&f.hosts, "allow-host", nil, "Also answer requests for this host name, as from a proxy")
	cmd.Flags().BoolVar(&f.noToken, "no-token", false,
		"Ask for no token, because a proxy in the same Pod signs users in. Only on loopback")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), f) }
	return cmd
}

func (a *app) serve(ctx context.Context, f uiFlags) error {
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen is %q: %w; give an address such as 127.0.0.1:8484", f.listen, err)
	}
	options := ui.Options{
		Token: rand.Text(), Hosts: f.hosts,
		Open: func(ctx context.Context) (*figures.Reader, func(), error) { return a.openFleet(ctx, f.selection) },
		Dial: func() (*connect.Cluster, error) { return a.connect(*f.ClusterOptions) },
	}
	switch {
	case address.IP == nil:
		// As in --listen :8484. All interfaces must be asked for by name.
		address.IP = net.IPv4(127, 0, 0, 1)
	case !address.IP.IsLoopback() && f.noToken:
		return errors.New("--no-token would open the page to the network; listen on 127.0.0.1, beside the proxy")
	case !address.IP.IsLoopback():
		a.note("warning: the page and its token cross the network unencrypted")
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another --listen", err)
	}
	defer listener.Close() //nolint:errcheck // The server has closed it, unless it never ran.
	if address.Port = listener.Addr().(*net.TCPAddr).Port; address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	url := "http://" + address.String() + "/?token=" + options.Token
	if options.Hosts = append(options.Hosts, address.IP.String()); f.noToken {
		options.Token, url = "", "http://"+address.String()+"/"
	}

	a.progress("Reading the backends")
	handler, err := ui.New(ctx, options)
	if a.progress(""); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(a.Out, url); err != nil {
		return err
	}
	a.note("Press Ctrl-C to stop.")
	if !f.noBrowser {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		// Some browsers return only when they are closed.
		go func() {
			if browser.OpenURL(url) != nil {
				a.note("No browser could be opened. Open the URL above in one.")
			}
		}()
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
