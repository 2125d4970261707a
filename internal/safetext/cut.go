package safetext

import "strings"

// Cut returns text if it has at most limit bytes, and otherwise the whole characters among those, followed by mark.
func Cut(text string, limit int, mark string) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + mark
}
