package grafana

import (
	"encoding/json"
	"net/http"
)

// A reply is a whole response.
type reply struct {
	status      int
	contentType string
	body        []byte
	// messageID and message are set for a failure, so that the routing tree API can return it in
	// its own format.
	messageID, message string
}

func (r reply) failed() bool { return r.status >= http.StatusBadRequest }

func (r reply) send(w http.ResponseWriter) {
	if r.contentType != "" {
		w.Header().Set("Content-Type", r.contentType)
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // The client has gone.
}

func asJSON[T any](status int, v T) reply {
	body, err := json.Marshal(v)
	if err != nil {
		return reply{status: http.StatusInternalServerError, body: []byte(err.Error())}
	}
	return reply{status: status, contentType: "application/json", body: body}
}

func accepted(message string) reply {
	return asJSON(http.StatusAccepted, map[string]string{"message": message})
}

func plainError(status int, message string) reply {
	r := asJSON(status, map[string]string{"message": message, "traceID": ""})
	r.message = message
	return r
}

func errorWithID(status int, id, message string) reply {
	id = "alerting.notifications." + id
	r := asJSON(status, struct {
		StatusCode int    `json:"statusCode"`
		MessageID  string `json:"messageId"`
		Message    string `json:"message"`
	}{status, id, message})
	r.messageID, r.message = id, message
	return r
}

// undecodable is the reply to a body that cannot be decoded. Like Grafana's, it gives no reason.
func undecodable() reply { return plainError(http.StatusBadRequest, "bad request data") }

func decode[T any](r *http.Request) (T, bool) {
	var v T
	err := json.NewDecoder(r.Body).Decode(&v)
	return v, err == nil
}
