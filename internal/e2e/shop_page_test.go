package e2e

import (
	"context"
	"errors"
	"flag"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/testbed"
	"github.com/provider-slo/provider-slo/internal/testbed/shop"
)

var screenshots = flag.String("screenshots", "", "the folder in which TestTheShop saves a picture of each page")

func (e *env) serveUI(ctx context.Context, args ...string) *url.URL {
	e.t.Helper()
	start, err := e.eu.ServeUI(ctx, append([]string{"--config=shop", "--namespace=shop"}, args...)...)
	e.must(err)
	return start
}

// lookAtEveryPage checks that each fits a desk and a phone, and draws in both themes.
func (e *env) lookAtEveryPage() {
	start := e.serveUI(e.t.Context())
	b := newBrowser(e.t, start)
	b.open(start.String())
	pages := [][2]string{
		{"fleet", "/"}, {"grid", "/?view=grid"}, {"burning", "/slo/shop/checkout"}, {"reports", "/reports"},
		{"routing", "/routing?labels=team%3Dpayments+severity%3Dcritical"},
	}
	if *screenshots != "" {
		pages = append(pages, [][2]string{
			{"silent", "/slo/shop/recommendations?cluster=us"}, {"new", "/slo/shop/login"},
			{"rollout", "/slo/shop/search"}, {"groups", "/slo/shop/search-latency?range=1d"},
		}...)
	}
	for _, page := range pages {
		b.look("light", 1440, 900)
		b.open(page[1])
		for _, look := range []struct {
			name, theme   string
			width, height int64
		}{{"light", "light", 1440, 900}, {"dark", "dark", 1440, 900}, {"phone", "light", 390, 844}} {
			b.look(look.theme, look.width, look.height)
			b.until(`document.documentElement.scrollWidth <= innerWidth && !$$(".loading, [data-pending]").length`)
			b.count("[role=alert]:not([hidden])", 0)
			b.until(`$$(".chart").every((c) => Math.abs(c.querySelector("canvas").clientWidth - c.clientWidth) < 2)`)
			b.picture(page[0] + "-" + look.name)
		}
		html, err := value[string](b, "document.documentElement.outerHTML")
		if e.must(err); strings.Contains(html, shop.Secret) {
			e.t.Errorf("%s has a receiver's secret", page[1])
		}
	}
}

func (e *env) useThePages() {
	// The example's account has all the rights that the pages need.
	_, err := e.eu.Kubectl(e.t.Context(), "", "apply", "-n", "crossplane-system", "-f", "examples/ui.yaml")
	e.must(err)
	start := e.serveUI(e.t.Context(), "--as=system:serviceaccount:crossplane-system:slo-ui")
	b := newBrowser(e.t, start)
	b.open(start.String())
	b.until(`location.search === ""`)
	// An error in the console is noticed.
	e.must(equal(b.takeMessages(), nil))
	b.until(`(setTimeout(() => missing()), true)`)
	b.await(func() error { return contains(strings.Join(b.takeMessages(), "\n"), "missing is not defined") })
	useTheFleet(b)
	useOneSLO(b)

	b.open("/routing")
	b.shows(".tree", "NotificationRoute shop/payments, in eu, us", "unrouted notifies nobody", "muted in weekend")
	b.shows(".tree > li > .route .ending", "shop/invoices")
	b.search(`team="payments", severity="critical"`)
	b.shows(".route.ends", "payments-pager", "shop/checkout")
	b.count(".route.passes", 3)
	b.do(chromedp.KeyEvent(`, a=~"b"`))
	b.shows("[role=alert]", "is a condition")

	b.open("/reports?team=payments")
	b.shows("#report", viewersZone, "Missed", "shop/payments")
	b.count(".report tbody tr", 6)
	csv, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](
		`fetch(document.querySelector(".downloads a").href).then((r) => r.text())`, chromedp.EvalAwaitPromise))
	e.must(errors.Join(err, contains(csv, "\nshop/payments,us,99.95,", "+09:00"), equal(strings.Count(csv, "\n"), 7)))
	b.open("/reports?period=custom&from=2001-01-02T00:00&to=2001-01-01T00:00")
	b.shows("[role=alert]", "start must be from 1m to 400d before the end")

	// The file needs no server.
	html, _, _ := e.eu.plugin("", "report", "--config=shop", "-o=html")
	file := filepath.Join(e.t.TempDir(), "report.html")
	e.must(os.WriteFile(file, []byte(html), 0o600))
	b.do(chromedp.Navigate("file://" + file))
	b.shows("main", "SLO report", "shop/login")
	b.until(`performance.getEntriesByType("resource").length === 0 && !$$("script").length`)
	b.picture("report-file")
}

func useTheFleet(b *browser) {
	b.shows(".fleet tbody tr:first-child", "Exhausted", "shop/payments", "us", "99.95% 30d", "payments-pager")
	b.count(".fleet tbody tr", 11)
	b.count(".trend .curve", 11)
	// Neither a silent SLO nor one whose page reaches nobody is green.
	b.until(`!$$(".fleet tr:has(.good)").some((row) => /invoices|no data/i.test(row.innerText))`)
	// Nor is a budget that knows little of its window.
	b.until(`!$$(".fleet .budget.good").some((cell) => /on record/.test(cell.innerText))`)
	b.shows(".fleet .budget", "under 1% on record")
	b.shows(".tile.good", "7 Healthy")

	b.search("place an order")
	b.count(".fleet tbody tr", 2)
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent("us"))
	b.count(".fleet tbody tr", 1)
	b.until(`location.search === "?q=place+an+order&cluster=us"`)
	b.open("/?team=discovery&label=tier%3D2")
	b.count(".fleet tbody tr", 5)
	b.click(`.tile[href*="NoPage"]`)
	b.count(".fleet tbody tr", 1)
	b.shows(".fleet tbody", "shop/recommendations", "No data", "Cannot fire")
	b.open("/?q=nothing+has+this")
	b.shows(".empty", "Nothing matches")

	b.open("/?view=grid&state=Burning")
	b.shows(".grid tbody tr", "shop/checkout", "Burning", "Healthy")
	b.click("#switch-theme")
	b.until(`getComputedStyle(document.documentElement).colorScheme === "dark"`)
	b.click("#switch-theme")
	b.click(".cell.hot")
	b.until(`location.pathname + location.search === "/slo/shop/checkout?cluster=eu"`)
}

func useOneSLO(b *browser) {
	b.until(`"loaded" in document.body.dataset`)
	b.count(".chart canvas", 7)
	b.shows(".facts", "Runs out in", "payments-pager")
	b.shows(".events", "Database upgrade", "2h")
	b.shows("#path", "Receiver OK", `"payments-pager" can notify`)
	b.shows("#rules", "2 of 2 copies", "The 9 rules")
	b.until(`$$("time").every((t) => [0, 12].includes(
		(new Date(t.dateTime).getUTCHours() + 9 + 24 - t.innerText.match(/(\d+):/)[1]) % 24))`)
	// The tile and the chart agree.
	b.until(`Math.abs(JSON.parse(charts.textContent).budget[0].values.at(-1) * 100 -
		parseFloat($$(".facts .budget")[0].innerText)) < 2`)

	// Zooming one chart draws all of them anew.
	b.do(chromedp.ScrollIntoView(chromedp.CSS(".chart.tall")))
	box, err := value[[]float64](b,
		`(({left, width, top}) => [left, width, top])($$(".u-over")[0].getBoundingClientRect())`)
	b.must(err)
	pictures := `$$(".chart canvas").map((c) => c.toDataURL())`
	_, err = value[int](b, "(window.before = "+pictures+").length")
	b.must(err)
	b.do(chromedp.DragAndDropXY(box[0]+0.3*box[1], box[2]+40, box[0]+0.4*box[1], box[2]+40, 4))
	b.until(pictures + `.every((now, i) => now !== before[i]) && !zoomed.hidden`)
	b.until(`(([from, to]) => Math.abs((to - from) / 86400 - 3) < 0.5)(
		["from", "to"].map((name) => new URL(detail.href).searchParams.get(name)))`)
	b.do(chromedp.Focus(chromedp.CSS(".chart.short")), chromedp.KeyEvent(kb.Escape))
	b.until(`zoomed.hidden`)
	b.do(chromedp.KeyEvent("++++++"))
	b.click("#detail")
	b.until(`location.search.includes("from=") && "loaded" in document.body.dataset`)
	b.until(`JSON.parse(charts.textContent).times.some((t, i, all) => t - all[i - 1] === 60)`)

	b.open("/slo/shop/recommendations?cluster=us")
	b.shows("#path .bad", "Data Broken", "has no series")
	b.until(`(({events, budget}) => events.at(-2) === null && budget[0].values.at(-2) === null)(
		JSON.parse(charts.textContent))`)
	// This cluster has no object for it.
	b.open("/slo/shop/invoices")
	b.shows("#path .bad", "Receiver Broken", "notifies nobody")
	b.open("/slo/shop/login")
	b.shows("#history .notice", "from raw series")
	b.open("/slo/shop/search")
	b.shows("#rules", "The clusters run 2 versions")
	b.open("/slo/shop/search-latency")
	b.click(`#copies a[href*="suggest"]`)
	b.shows(".about", `handler="/suggest"`)
	b.until(`JSON.parse(charts.textContent).budget.length === 1`)
}

func (e *env) checkTheGuard() {
	status := func(method string, address *url.URL, host string) int {
		request, err := http.NewRequestWithContext(e.t.Context(), method, address.String(), nil)
		e.must(err)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		e.must(err)
		body, err := io.ReadAll(response.Body)
		e.must(errors.Join(err, response.Body.Close()))
		if response.StatusCode != http.StatusOK && strings.Contains(string(body), "shop/checkout") {
			e.t.Errorf("the refusal of %s names an SLO", address.Path)
		}
		return response.StatusCode
	}
	start := e.serveUI(e.t.Context())
	e.must(equal(start.Hostname(), "127.0.0.1"))
	without, wrong := *start, *start
	without.RawQuery, wrong.RawQuery = "", "token=wrong"
	behindProxy := e.serveUI(e.t.Context(), "--no-token", "--allow-host=slo.example.org")
	e.must(equal(map[string]int{
		"with the token":     status(http.MethodGet, start, ""),
		"without":            status(http.MethodGet, &without, ""),
		"a download without": status(http.MethodGet, without.JoinPath("reports/csv"), ""),
		"a wrong one":        status(http.MethodGet, &wrong, ""),
		"another host":       status(http.MethodGet, start, "other.example.org"),
		"a write":            status(http.MethodPost, start, ""),
		"no such SLO":        status(http.MethodGet, start.JoinPath("slo/none"), ""),
		"the proxy's host":   status(http.MethodGet, behindProxy, "slo.example.org"),
		"not the proxy's":    status(http.MethodGet, behindProxy, "other.example.org"),
	}, map[string]int{
		"with the token": 200, "without": 401, "a download without": 401, "a wrong one": 401,
		"another host": 403, "a write": 405, "no such SLO": 404, "the proxy's host": 200, "not the proxy's": 403,
	}))
}

// showTrouble adds a second backend, with an SLO that has markup in its text. That then fails.
func (e *env) showTrouble() {
	const markup = `<img src=x onerror=alert(1)>"'</script>`
	var err error
	e.proxy, err = testbed.NewProxy(stack.RulerURL, nil)
	e.must(err)
	config := &v1alpha1.ProviderConfig{ObjectMeta: e.meta(shop.Name)}
	config.Cluster.Name = e.eu.Name
	config.Ruler = v1alpha1.RulerConfig{URL: e.proxy.URL, Flavor: v1alpha1.FlavorCortex, Tenant: "shop-annex"}
	o := e.slo("annex")
	o.ProviderConfigReference.Kind = v1alpha1.ProviderConfigKind
	o.Annotations = map[string]string{"crossplane.io/external-name": "../" + markup}
	o.ForProvider.Group, o.ForProvider.Description = "annex", markup
	o.ForProvider.Labels = map[string]string{"team": markup}
	e.eu.create(config)
	e.eu.install(o)
	e.t.Cleanup(e.clear)

	ctx, stop := context.WithCancel(e.t.Context())
	defer stop()
	start := e.serveUI(ctx)
	b := newBrowser(e.t, start)
	b.open(start.String())
	b.shows(".fleet", "../"+markup)
	b.click(`.fleet a[href*="onerror"]`)
	b.shows("h1", markup)
	b.shows("#history", "No data in this window")
	b.count("main img", 0)

	// A backend that never answers leaves the other showing, as does one that fails.
	answer := make(chan struct{})
	e.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		<-answer
		testbed.Down(w, r, backend)
	})
	b.open(e.serveUI(ctx).String())
	b.shows("#failures", "Still reading", "shop-annex")
	b.count(".fleet tbody tr", 12)
	close(answer)
	b.shows("#failures", "Cannot read", "shop-annex")
	b.shows(".fleet", "Unknown ../"+markup, "Burning shop/checkout")
	b.picture("trouble")
	e.eu.says(2, "list --config=shop", "shop/checkout", "Unknown", "shop-annex")
	e.eu.says(2, "report --config=shop --from=1h", "shop/checkout", "Unknown", "shop-annex")

	// Once the server has gone, the page says that its figures are old.
	e.must(equal(b.takeMessages(), nil))
	stop()
	b.until(`(document.dispatchEvent(new Event("visibilitychange")), !offline.hidden)`)
	b.do(chromedp.Navigate("about:blank"))
	for _, message := range b.takeMessages() {
		e.must(contains(message, "Failed to load resource"))
	}
}
