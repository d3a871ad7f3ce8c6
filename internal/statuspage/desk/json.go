package desk

import (
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
	"github.com/cluster-health/cluster-health/internal/web"
)

// readJSON fills a value from the body, or else answers the request. A key that it does not know is a fault, as in the file.
func readJSON(w http.ResponseWriter, r *http.Request, into any) (ok bool) {
	body, err := io.ReadAll(transform.NewReader(r.Body, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		writeRefusal(w, unreadable(err))
		return false
	}
	err = json.Unmarshal(body, into, json.RejectUnknownMembers(true))
	if err != nil {
		writeRefusal(w, explain(err))
	}
	return err == nil
}

// explain rewrites an error of the library, which names Go types.
func explain(err error) *refusal {
	wrong, isValidJSON := errors.AsType[*json.SemanticError](err)
	if !isValidJSON {
		return refuse(http.StatusBadRequest, "", "the body is not JSON in UTF-8 ("+safetext.Excerpt(err.Error())+"); correct it")
	}
	field := ""
	for token := range wrong.JSONPointer.Tokens() {
		place, err := strconv.Atoi(token)
		if err == nil {
			field = notices.ItemOf(field, place)
		} else {
			field += "." + safetext.Excerpt(token)
		}
	}
	cause := "it must be a text in quotes"
	switch {
	case errors.Is(err, json.ErrUnknownName):
		cause = "no such key is known there; the keys are " + keysOf(wrong.GoType)
	case wrong.GoType.Kind() == reflect.Slice:
		cause = "it must be a list"
	case wrong.GoType.Kind() == reflect.Bool:
		cause = "it must be true or false, with no quotes"
	case wrong.GoType.Kind() == reflect.Struct:
		cause = "it must be an object, with keys from " + keysOf(wrong.GoType)
	}
	return refuse(http.StatusBadRequest, strings.TrimPrefix(field, "."), cause)
}

func keysOf(object reflect.Type) string {
	var keys []string
	for _, field := range reflect.VisibleFields(object) {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key != "" {
			keys = append(keys, key)
		}
	}
	return strings.Join(keys, ", ")
}

func writeRefusal(w http.ResponseWriter, refused *refusal) {
	reply := Failure{Error: refused.Error()}
	for _, fault := range refused.faults {
		reply.Faults = append(reply.Faults, Fault{Field: fault.Field(), Cause: fault.Cause})
	}
	writeJSON(w, refused.status, reply)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	body, _ := json.Marshal(value, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true)) // Our types hold only plain values.
	web.Uncached(w, status, web.JSON, append(body, '\n'))
}
