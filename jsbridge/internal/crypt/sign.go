package crypt

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/asn1"
	"io"
	"math/big"
	"slices"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
)

// OpenSSL's numbers for RSA's paddings.
const (
	paddingPKCS1 = 1
	paddingOAEP  = 4
	paddingPSS   = 6
)

// systemRandomness is for the standard library's signing and RSA, which ignore
// any other source. It draws from the guest's, so that the host knows that chance was used.
func systemRandomness(c op.Context) io.Reader {
	c.Random(make([]byte, 1))
	return rand.Reader
}

// signing is a message made ready to be signed or checked.
type signing struct {
	key     key
	message []byte // hashed, except for Ed25519
	options crypto.SignerOpts
	// fixedWidth asks for ECDSA's two numbers side by side, not in DER.
	fixedWidth bool
}

// newSigning takes material, a hash's name, data, RSA's padding and salt length, and whether ECDSA is of fixed width.
func newSigning(c op.Context, args op.Args) (s signing, err error) {
	material := args.Data(0)
	hashName, data := args.String(1), args.Data(2)
	if s.key, err = loadSigningKey(c, material, nil); err != nil {
		return s, err
	}
	switch public := s.key.public.(type) {
	case ed25519.PublicKey:
		if hashName != "" {
			return s, failure("ERR_OSSL_INVALID_DIGEST", "Ed25519 takes no digest")
		}
		s.message, s.options = slices.Clone(data), crypto.Hash(0)
		return s, op.RefusePlaceholder(c, "hashed or signed data", s.message)
	case *ecdsa.PublicKey:
		s.fixedWidth = args.Bool(5)
	case *rsa.PublicKey:
		// The standard library would call every such signature false, or differ from OpenSSL.
		if named, _ := findHash(hashName); public.N.BitLen() < minRSABits || named == crypto.RIPEMD160 {
			return s, unsupported(c, "An RSA signature with RIPEMD-160, or with a key under %d bits,", minRSABits)
		}
	default:
		return s, failure("ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE", "This type of key cannot sign")
	}
	algorithm := crypto.SHA256
	if hashName != "" {
		if algorithm, err = findHash(hashName); err != nil {
			return s, err
		}
	}
	if s.options = algorithm; isRSA(s.key) && args.Has(3) && args.Int(3) != paddingPKCS1 {
		if s.options, err = pssOptions(c, algorithm, args); err != nil {
			return s, err
		}
	}
	s.message, err = sum(c, algorithm.New(), data)
	return s, err
}

func isRSA(k key) bool {
	_, ok := k.public.(*rsa.PublicKey)
	return ok
}

func pssOptions(c op.Context, algorithm crypto.Hash, args op.Args) (*rsa.PSSOptions, error) {
	switch length := args.Int(4); {
	case args.Int(3) != paddingPSS:
		return nil, unsupported(c, "Signing with RSA padding %d", args.Int(3))
	case !args.Has(4) || length < -1:
		return &rsa.PSSOptions{Hash: algorithm, SaltLength: rsa.PSSSaltLengthAuto}, nil
	case length == 0: // the standard library reads it as "any"
		return nil, unsupported(c, "RSA-PSS with no salt")
	default: // -1 is the hash's size, here as in OpenSSL
		return &rsa.PSSOptions{Hash: algorithm, SaltLength: length}, nil
	}
}

// sign takes newSigning's arguments.
func sign(c op.Context, args op.Args) (sandbox.Value, error) {
	s, err := newSigning(c, args)
	if err != nil {
		return nil, err
	}
	signer, ok := s.key.private.(crypto.Signer)
	if !ok {
		return nil, unreadableKey()
	}
	source := systemRandomness(c)
	return c.Compute(func() (sandbox.Value, error) {
		signature, err := signer.Sign(source, s.message, s.options)
		if err != nil || !s.fixedWidth {
			return signature, err
		}
		var pair struct{ R, S *big.Int }
		if _, err := asn1.Unmarshal(signature, &pair); err != nil {
			return nil, err
		}
		size := scalarSize(s.key.public.(*ecdsa.PublicKey).Curve)
		return append(pair.R.FillBytes(make([]byte, size)), pair.S.FillBytes(make([]byte, size))...), nil
	})
}

// verify takes newSigning's arguments and a signature.
func verify(c op.Context, args op.Args) (sandbox.Value, error) {
	signature := slices.Clone(args.Bytes(6))
	s, err := newSigning(c, args)
	if err != nil {
		return nil, err
	}
	return c.Compute(func() (sandbox.Value, error) { return s.accepts(signature), nil })
}

func (s signing) accepts(signature []byte) bool {
	switch public := s.key.public.(type) {
	case ed25519.PublicKey:
		return ed25519.Verify(public, s.message, signature)
	case *ecdsa.PublicKey:
		if !s.fixedWidth {
			return ecdsa.VerifyASN1(public, s.message, signature)
		}
		size := scalarSize(public.Curve)
		return len(signature) == 2*size && ecdsa.Verify(public, s.message, octets(signature[:size]).number(), octets(signature[size:]).number())
	case *rsa.PublicKey:
		if pss, ok := s.options.(*rsa.PSSOptions); ok {
			return rsa.VerifyPSS(public, pss.Hash, s.message, signature, pss) == nil
		}
		return rsa.VerifyPKCS1v15(public, s.options.HashFunc(), s.message, signature) == nil
	}
	return false
}
