package prometheus

import (
	"context"
	"encoding/json/v2"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metricsql"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
)

// These functions give how long a server keeps series, or zero if time does not limit that.

var errNoRetention = errors.New("the server does not give its retention")

func prometheusRetention(ctx context.Context, h *httpclient.Client, prefix string) (time.Duration, error) {
	var info struct {
		Data struct {
			// Retention is such as "1d", "1d or 50GiB" or "50GiB".
			Retention string `json:"storageRetention"`
		} `json:"data"`
	}
	r, err := h.Do(ctx, http.MethodGet, prefix+"/api/v1/status/runtimeinfo", nil)
	if err != nil || r.Status != http.StatusOK || json.Unmarshal(r.Body, &info) != nil {
		return 0, errNoRetention
	}
	first, _, _ := strings.Cut(info.Data.Retention, " ")
	d, _ := model.ParseDuration(first) // A size is no duration.
	return time.Duration(d), nil
}

var (
	storageFlag   = regexp.MustCompile(`(?m)^-storageDataPath="`)
	retentionFlag = regexp.MustCompile(`(?m)^-retentionPeriod="(.*)"$`)
)

// victoriaMetricsRetention reads the flags of a single server. A cluster's vmselect has no such flag.
func victoriaMetricsRetention(ctx context.Context, h *httpclient.Client, _ string) (time.Duration, error) {
	const month = 31 * 24 * time.Hour
	r, err := h.Do(ctx, http.MethodGet, "/flags", nil)
	flag := retentionFlag.FindSubmatch(r.Body)
	switch {
	case err != nil || r.Status != http.StatusOK || flag == nil && !storageFlag.Match(r.Body):
		return 0, errNoRetention
	case flag == nil:
		return month, nil
	}
	if months, err := strconv.ParseFloat(strings.TrimSuffix(string(flag[1]), "M"), 64); err == nil {
		return time.Duration(months * float64(month)), nil
	}
	ms, err := metricsql.PositiveDurationValue(strings.ToLower(string(flag[1])), 0)
	return time.Duration(ms) * time.Millisecond, err
}
