package backend

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
)

// Credentials authenticate requests.
type Credentials struct {
	Token    string            `json:"token,omitempty"`
	Username string            `json:"username,omitempty"`
	Password string            `json:"password,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
}

// ParseCredentials reads JSON or a bare token. Its errors never quote the input.
func ParseCredentials(data []byte) (Credentials, error) {
	data, err := unicode.UTF8BOM.NewDecoder().Bytes(data)
	if data = bytes.TrimSpace(data); err != nil || len(data) == 0 {
		return Credentials{}, errors.New("is empty; put a token in it")
	}
	c := Credentials{Token: string(data)}
	if data[0] == '{' {
		c = Credentials{}
		dec := json.NewDecoder(bytes.NewReader(data))
		dec.DisallowUnknownFields()
		if dec.Decode(&c) != nil {
			return Credentials{}, errors.New("is not JSON with the fields token, username, password and headers; correct it, or use a bare token")
		}
	}
	if c.Token != "" && c.Username+c.Password != "" {
		return Credentials{}, errors.New("has both a token and a username or password; keep one")
	}
	for name, values := range c.Header() {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(values[0]) {
			return Credentials{}, errors.New("has a line break or another character that an HTTP header cannot carry; remove it")
		}
	}
	return c, nil
}

func (c Credentials) basic() string {
	if c.Username+c.Password == "" {
		return ""
	}
	return base64.StdEncoding.EncodeToString([]byte(c.Username + ":" + c.Password))
}

// Header gives the headers that authenticate a request.
func (c Credentials) Header() http.Header {
	h := http.Header{}
	for name, value := range c.Headers {
		h.Set(name, value)
	}
	if c.Token != "" {
		h.Set("Authorization", "Bearer "+c.Token)
	} else if basic := c.basic(); basic != "" {
		h.Set("Authorization", "Basic "+basic)
	}
	return h
}

// Secrets lists the strings that must not reach a message.
func (c Credentials) Secrets() []string {
	out := []string{c.Token, c.basic(), c.Password}
	for _, v := range c.Headers {
		out = append(out, v)
	}
	return out
}

// Certificates are PEM. Each is optional, but Cert and Key go together.
type Certificates struct {
	CA   []byte
	Cert []byte
	Key  []byte
}

// Empty reports whether there are none.
func (c Certificates) Empty() bool { return len(c.CA)+len(c.Cert)+len(c.Key) == 0 }

// Config gives the TLS settings. Without a CA it trusts the system's.
func (c Certificates) Config() (*tls.Config, error) {
	cfg := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(c.CA) > 0 {
		cfg.RootCAs = x509.NewCertPool()
		if !cfg.RootCAs.AppendCertsFromPEM(c.CA) {
			return nil, errors.New("has no PEM certificate in ca.crt; correct it")
		}
	}
	if len(c.Cert)+len(c.Key) > 0 {
		pair, err := tls.X509KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, fmt.Errorf("has no matching pair in tls.crt and tls.key (%w); correct them", err)
		}
		cfg.Certificates = []tls.Certificate{pair}
	}
	return cfg, nil
}

// Access is everything secret about reaching one server.
type Access struct {
	Credentials  Credentials
	Certificates Certificates
}
