package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A browser is one tab of a real Chromium. Any error in its console fails the test.
type browser struct {
	t    *testing.T
	ctx  context.Context
	base *url.URL

	mu       sync.Mutex
	messages []string
}

// viewersZone is far from UTC, and has no summer time.
const viewersZone = "Asia/Tokyo"

func newBrowser(t *testing.T, base *url.URL) *browser {
	t.Helper()
	// Chromium's sandbox does not start as root, as in CI. It may reach nothing but loopback.
	ctx, stop := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.NoSandbox, chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("cannot start Chromium; install it, as .ci/run does: %v", err)
	}
	b := &browser{t: t, ctx: ctx, base: base}
	console := chromedp.Console(ctx)
	go func() {
		for m, err := range console {
			if err == nil && (m.Type == chromedp.ConsoleError || m.Type == chromedp.ConsoleWarning || m.IsException()) {
				b.mu.Lock()
				b.messages = append(b.messages, fmt.Sprintf("%s at %s:%d", m, m.URL, m.Line+1))
				b.mu.Unlock()
			}
		}
	}()
	t.Cleanup(func() {
		if messages := b.takeMessages(); len(messages) > 0 {
			t.Errorf("the console has %q", messages)
		}
	})
	_, err := chromedp.Call(ctx, emulation.SetTimezoneOverride,
		emulation.SetTimezoneOverrideParams{TimezoneID: viewersZone})
	b.must(err)
	b.look("light", 1440, 900)
	return b
}

func (b *browser) takeMessages() (messages []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	messages, b.messages = b.messages, nil
	return messages
}

func (b *browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.must(chromedp.Do(ctx, steps...))
}

// look sets the system's theme, and the size of the window.
func (b *browser) look(theme string, width, height int64) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
	b.must(err)
	b.do(chromedp.EmulateViewport(width, height))
}

// open waits until a page and all of its parts have come.
func (b *browser) open(path string) {
	b.t.Helper()
	address, err := b.base.Parse(path)
	b.must(err)
	b.do(chromedp.Navigate(address.String()))
	b.until(`"loaded" in document.body.dataset`)
}

// value evaluates JavaScript in the page. It may use $$, which lists the elements of a selector.
func value[T any](b *browser, script string) (T, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[T]("(($$) => "+script+")((s) => [...document.querySelectorAll(s)])"))
}

// await waits for a check to pass. The page may be loading meanwhile.
func (b *browser) await(check func() error) {
	b.t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			b.t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// until waits for a condition in JavaScript.
func (b *browser) until(condition string) {
	b.t.Helper()
	b.await(func() error {
		if holds, err := value[bool](b, "!!("+condition+")"); !holds {
			return fmt.Errorf("it is not so that %s: %v", condition, err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}

// shows waits until the elements of a selector together have all of the words.
func (b *browser) shows(selector string, words ...string) {
	b.t.Helper()
	b.await(func() error {
		text, err := value[string](b,
			fmt.Sprintf(`$$(%q).map((e) => e.innerText).join(" ").replace(/\s+/g, " ")`, selector))
		if err != nil {
			return err
		}
		return contains(text, words...)
	})
}

// count waits until a selector has so many elements.
func (b *browser) count(selector string, n int) {
	b.t.Helper()
	b.until(fmt.Sprintf("$$(%q).length === %d", selector, n))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// search goes to the page's search by its key, and types there.
func (b *browser) search(text string) {
	b.t.Helper()
	// The driver types the slash even though the page has taken it.
	b.do(chromedp.KeyEvent("/"), chromedp.KeyEvent(kb.Backspace), chromedp.KeyEvent(text))
}

// picture saves the whole page in the folder of the flag -screenshots.
func (b *browser) picture(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	b.must(err)
	b.must(os.MkdirAll(*screenshots, 0o700))
	b.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o600))
}
