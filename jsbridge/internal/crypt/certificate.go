package crypt

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

// parseCertificate takes PEM or DER.
func parseCertificate(data []byte) (*x509.Certificate, error) {
	if err := checkKeyInput(data); err != nil {
		return nil, err
	}
	der := slices.Clone(data)
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			der = block.Bytes
			break
		}
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, failure("ERR_OSSL_PEM_NO_START_LINE", "Could not read the certificate: "+err.Error())
	}
	return certificate, nil
}

// describeCertificate returns a certificate's fields, written as Node writes them.
func describeCertificate(c op.Context, args op.Args) (sandbox.Value, error) {
	if err := op.RefusePlaceholder(c, "a certificate", args.Data(0)); err != nil {
		return nil, err
	}
	certificate, err := parseCertificate(args.Data(0))
	if err != nil {
		return nil, err
	}
	const layout = "Jan _2 15:04:05 2006 GMT"
	fields := map[string]any{
		"pem":           pemText(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}),
		"der":           certificate.Raw,
		"subject":       distinguishedName(certificate.Subject),
		"issuer":        distinguishedName(certificate.Issuer),
		"serialNumber":  cmp.Or(fmt.Sprintf("%X", certificate.SerialNumber.Bytes()), "0"),
		"validFrom":     certificate.NotBefore.Format(layout),
		"validTo":       certificate.NotAfter.Format(layout),
		"validFromTime": certificate.NotBefore.UnixMilli(),
		"validToTime":   certificate.NotAfter.UnixMilli(),
		"ca":            certificate.IsCA,
	}
	for _, extension := range certificate.Extensions {
		switch extension.Id.String() {
		case "2.5.29.17":
			fields["subjectAltName"] = alternativeNames(extension.Value)
		case "2.5.29.37":
			var usages []asn1.ObjectIdentifier
			_, _ = asn1.Unmarshal(extension.Value, &usages) // ParseCertificate checked it
			names := make([]string, len(usages))
			for i, usage := range usages {
				names[i] = usage.String()
			}
			fields["keyUsage"] = names
		}
	}
	return op.JSON(fields)
}

func distinguishedName(name pkix.Name) string {
	labels := map[string]string{
		"2.5.4.3": "CN", "2.5.4.4": "SN", "2.5.4.5": "serialNumber", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "street",
		"2.5.4.10": "O", "2.5.4.11": "OU", "2.5.4.12": "title", "2.5.4.15": "businessCategory", "2.5.4.17": "postalCode", "2.5.4.42": "GN",
		"1.2.840.113549.1.9.1": "emailAddress", "0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
	}
	escape := strings.NewReplacer(`\`, `\\`, `,`, `\,`, `+`, `\+`, `"`, `\"`, `<`, `\<`, `>`, `\>`, `;`, `\;`, "\n", `\0A`, "\r", `\0D`, "\x00", `\00`)
	lines := make([]string, len(name.Names))
	for i, part := range name.Names {
		lines[i] = cmp.Or(labels[part.Type.String()], part.Type.String()) + "=" + escape.Replace(fmt.Sprint(part.Value))
	}
	return strings.Join(lines, "\n")
}

// alternativeNames keeps the certificate's order. A name that could pass for two is quoted.
func alternativeNames(extension []byte) string {
	const ipAddress = 7
	var names []asn1.RawValue
	_, _ = asn1.Unmarshal(extension, &names) // ParseCertificate checked it
	parts := make([]string, len(names))
	for i, name := range names {
		label, text := map[int]string{1: "email", 2: "DNS", 6: "URI", ipAddress: "IP Address"}[name.Tag], string(name.Bytes)
		switch {
		case label == "":
			label, text = "othername", "<unsupported>"
		case name.Tag == ipAddress && len(text) == net.IPv6len:
			groups := make([]string, 8)
			for g := range groups {
				groups[g] = fmt.Sprintf("%X", int(text[2*g])<<8|int(text[2*g+1]))
			}
			text = strings.Join(groups, ":")
		case name.Tag == ipAddress:
			text = net.IP(name.Bytes).String()
		case strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || strings.ContainsRune(`,"'\`, r) }):
			text = strings.ReplaceAll(fmt.Sprintf("%q", text), ",", `\u002c`)
		}
		parts[i] = label + ":" + text
	}
	return strings.Join(parts, ", ")
}

// certificateSignedBy takes a certificate, and the material of a public key.
func certificateSignedBy(c op.Context, args op.Args) (sandbox.Value, error) {
	certificate, err := parseCertificate(args.Data(0))
	if err != nil {
		return nil, err
	}
	k, err := loadKey(c, args.String(1), "a certificate")
	if err != nil {
		return nil, err
	}
	issuer := x509.Certificate{PublicKey: k.public}
	return issuer.CheckSignature(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature) == nil, nil
}
