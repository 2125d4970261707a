package broker

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

// NetError is the failure of a request that was allowed.
type NetError struct {
	// Code is Node's name for it, such as ECONNREFUSED, ENOTFOUND, ECONNRESET, CERT_HAS_EXPIRED or Z_DATA_ERROR.
	Code    string
	Syscall string // "connect", "getaddrinfo", or empty
	Message string
}

func (e *NetError) Error() string { return e.Message }

// describeFailure keeps none of err's chain, where a server's words could carry a secret.
func (b *Broker) describeFailure(err error, out *outgoing) error {
	if decided := ByPolicy(err); decided != nil {
		return decided
	}
	if text := err.Error(); strings.Contains(text, "server response headers exceeded") || strings.Contains(text, "header list larger than") {
		return &policy.LimitError{Limit: "reply header", Value: maxReplyHead.String()}
	}
	described := classify(err, out.host)
	scrubber := out.secrets.forReplies(out.host, out.port)
	if scrubber != nil && described.Code == codeProtocol {
		described.Message = "the server's reply is not valid HTTP" // net/http would quote a piece of it
	}
	described.Message = scrubber.text(described.Message)
	if host, _, _ := destination(out.asked.URL); host == placeholderHost {
		described.Message = strings.ReplaceAll(described.Message, out.host, placeholderHost)
	}
	return &described
}

const codeProtocol = "UND_ERR_SOCKET"

func classify(err error, host string) NetError {
	if known, ok := errors.AsType[*NetError](err); ok {
		return *known
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		code := "EAI_AGAIN"
		if lookup.IsNotFound {
			code = "ENOTFOUND"
		}
		if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op == "proxyconnect" {
			host = "(the host's proxy)"
		}
		return NetError{Code: code, Syscall: "getaddrinfo", Message: "getaddrinfo " + code + " " + host}
	}
	if failed, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return NetError{Code: certificateCode(failed), Message: failed.Error()}
	}
	if code := socketCode(err); code != "" {
		operation, ok := errors.AsType[*net.OpError](err)
		switch {
		case ok && operation.Op == "proxyconnect":
			return NetError{Code: code, Syscall: "connect", Message: "connect " + code + " (the host's proxy)"}
		case ok && operation.Op == "dial" && operation.Addr != nil:
			return NetError{Code: code, Syscall: "connect", Message: "connect " + code + " " + operation.Addr.String()}
		case code == "ECONNRESET":
			return NetError{Code: code, Message: "other side closed"}
		}
		return NetError{Code: code, Syscall: "connect", Message: "connect " + code + " " + host}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return NetError{Code: "ERR_SSL_WRONG_VERSION_NUMBER", Message: err.Error()}
	}
	return NetError{Code: codeProtocol, Message: err.Error()}
}

func socketCode(err error) string {
	for cause, code := range map[error]string{
		syscall.ECONNREFUSED: "ECONNREFUSED", syscall.EHOSTUNREACH: "EHOSTUNREACH", syscall.ENETUNREACH: "ENETUNREACH",
		syscall.ECONNRESET: "ECONNRESET", syscall.EPIPE: "ECONNRESET", io.EOF: "ECONNRESET", io.ErrUnexpectedEOF: "ECONNRESET",
	} {
		if errors.Is(err, cause) {
			return code
		}
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return "ETIMEDOUT"
	}
	return ""
}

func certificateCode(failed *tls.CertificateVerificationError) string {
	if _, ok := errors.AsType[x509.HostnameError](failed); ok {
		return "ERR_TLS_CERT_ALTNAME_INVALID"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](failed); ok && invalid.Reason == x509.Expired {
		return "CERT_HAS_EXPIRED"
	}
	if chain := failed.UnverifiedCertificates; len(chain) > 0 {
		if last := chain[len(chain)-1]; bytes.Equal(last.RawIssuer, last.RawSubject) {
			if len(chain) == 1 {
				return "DEPTH_ZERO_SELF_SIGNED_CERT"
			}
			return "SELF_SIGNED_CERT_IN_CHAIN"
		}
	}
	return "UNABLE_TO_VERIFY_LEAF_SIGNATURE"
}
