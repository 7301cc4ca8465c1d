// Checks hoofprint's keys, notes and proofs with Go's own implementation.
// Arguments: the signing key's file, the verifier key, and the files of the proofs.
package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	signer := must(note.NewSigner(strings.TrimSpace(string(must(os.ReadFile(os.Args[1]))))))
	verifiers := note.VerifierList(must(note.NewVerifier(os.Args[2])))
	for _, file := range os.Args[3:] {
		head, signed, _ := strings.Cut(string(must(os.ReadFile(file))), "\n\n")
		opened := must(note.Open([]byte(signed), verifiers))
		again := must(note.Sign(&note.Note{Text: opened.Text}, signer))
		checkpoint, lines := strings.Split(opened.Text, "\n"), strings.Split(head, "\n")
		payload := must(base64.StdEncoding.DecodeString(strings.TrimPrefix(lines[1], "extra ")))
		index := must(strconv.ParseInt(strings.TrimPrefix(lines[2], "index "), 10, 64))
		var path tlog.RecordProof
		for _, line := range lines[3:] {
			path = append(path, must(tlog.ParseHash(line)))
		}
		size, root := must(strconv.ParseInt(checkpoint[1], 10, 64)), must(tlog.ParseHash(checkpoint[2]))
		err := tlog.CheckRecord(path, size, root, index, tlog.RecordHash(payload))
		fmt.Println(err == nil && string(again) == signed)
	}
}
