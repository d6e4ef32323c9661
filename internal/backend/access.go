package backend

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/prometheus/common/config"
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
			return Credentials{}, errors.New(
				"is not JSON with the fields token, username, password and headers; correct it, or use a bare token")
		}
	}
	if c.Token != "" && c.Username+c.Password != "" {
		return Credentials{}, errors.New("has both a token and a username or password; keep one")
	}
	valid := httpguts.ValidHeaderFieldValue(c.Token)
	for name, value := range c.Headers {
		valid = valid && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
	}
	if !valid {
		return Credentials{}, errors.New(
			"has a line break or another character that an HTTP header cannot carry; remove it")
	}
	return c, nil
}

// Secrets lists the strings that must not reach a message.
func (c Credentials) Secrets() []string {
	out := []string{c.Token, c.Password}
	if c.Username+c.Password != "" {
		// A server may echo the header of basic authentication.
		out = append(out, base64.StdEncoding.EncodeToString([]byte(c.Username+":"+c.Password)))
	}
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

func (c Certificates) settings() config.TLSConfig {
	return config.TLSConfig{
		CA: string(c.CA), Cert: string(c.Cert), Key: config.Secret(c.Key), MinVersion: tls.VersionTLS12,
	}
}

// Config gives the TLS settings. Without a CA it trusts the system's. Its errors
// name the Secret's key that is wrong.
func (c Certificates) Config() (*tls.Config, error) {
	if _, err := config.NewTLSConfig(new(Certificates{CA: c.CA}.settings())); err != nil {
		return nil, errors.New("has no PEM certificate in ca.crt; correct it")
	}
	cfg, err := config.NewTLSConfig(new(c.settings()))
	if err != nil {
		return nil, fmt.Errorf("has no matching pair in tls.crt and tls.key (%w); correct them", err)
	}
	return cfg, nil
}

// Access is everything secret about reaching one server.
type Access struct {
	Credentials  Credentials
	Certificates Certificates
}

// HTTPConfig gives the settings of a client that authenticates with the token, or
// the username and password, and that has the certificates. It names no file, so
// nothing but the Secrets' own content is ever sent. The headers are left to the
// caller, because the library forbids some that Secrets may set.
func (a Access) HTTPConfig() config.HTTPClientConfig {
	cfg := config.HTTPClientConfig{
		TLSConfig: a.Certificates.settings(), EnableHTTP2: true,
		ProxyConfig: config.ProxyConfig{ProxyFromEnvironment: true},
		// A redirect could carry the credentials to another host, and turns a POST
		// into a GET that looks like success.
		FollowRedirects: false,
	}
	if c := a.Credentials; c.Token != "" {
		cfg.Authorization = &config.Authorization{Type: "Bearer", Credentials: config.Secret(c.Token)}
	} else if c.Username+c.Password != "" {
		cfg.BasicAuth = &config.BasicAuth{Username: c.Username, Password: config.Secret(c.Password)}
	}
	return cfg
}
