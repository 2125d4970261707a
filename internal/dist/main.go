// Command dist packs the binaries that `make dist` has built, and writes SHA256SUMS.
// The same files always give the same bytes. Run it from the repository's root.
//
//	dist FOLDER NAME...
//
// Each FOLDER/NAME holds one binary, and is replaced by its archive.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// modified is every file's time. Zip holds none before 1980.
var modified = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

type member struct {
	name string
	mode fs.FileMode
	data []byte
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: dist FOLDER NAME...")
	}
	if err := packAll(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func packAll(folder string, names []string) error {
	var sums []byte
	for _, name := range slices.Sorted(slices.Values(names)) {
		archive, data, err := pack(folder, name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, archive), data, 0o644); err != nil {
			return err
		}
		if err := os.RemoveAll(filepath.Join(folder, name)); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), archive)
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums, 0o644)
}

func pack(folder, name string) (archive string, data []byte, err error) {
	binary, ending, write := "realm", ".tar.gz", writeTar
	if strings.Contains(name, "_windows_") {
		binary, ending, write = "realm.exe", ".zip", writeZip
	}
	var members []member
	for _, path := range []string{filepath.Join(folder, name, binary), "LICENSE", "README.md", "THIRD_PARTY_NOTICES"} {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", nil, err
		}
		members = append(members, member{name + "/" + filepath.Base(path), 0o644, data})
	}
	members[0].mode = 0o755
	var out bytes.Buffer
	err = write(&out, members)
	return name + ending, out.Bytes(), err
}

func writeTar(out io.Writer, members []member) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		if err := archive.WriteHeader(&tar.Header{Name: m.name, Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: modified}); err != nil {
			return err
		}
		if _, err := archive.Write(m.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(out io.Writer, members []member) error {
	archive := zip.NewWriter(out)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(m.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(m.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
