package study

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxShards bounds [Shard.Count].
const MaxShards = 100_000

// Shard is a share of a study: the replicates r with r mod Count = Index. The zero
// Shard is the whole study.
type Shard struct {
	Index, Count int
}

var whole = Shard{Index: 0, Count: 1}

// ParseShard reads "i/k".
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	i, indexErr := strconv.Atoi(index)
	k, countErr := strconv.Atoi(count)
	if s := (Shard{Index: i, Count: k}); indexErr == nil && countErr == nil && s.valid() {
		return s, nil
	}
	return Shard{}, errShard
}

var errShard = fmt.Errorf("must be i/k, with i from 0 to k-1 and k at most %d", MaxShards)

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, max(s.Count, 1)) }

func (s Shard) valid() bool { return s.Index >= 0 && s.Index < s.Count && s.Count <= MaxShards }

// series is the stem of the names of the shard's files.
func (s Shard) series() string { return fmt.Sprintf("shard-%d-of-%d", s.Index, s.Count) }

// owned is the number of replicates below total that s owns.
func (s Shard) owned(total int) int { return (total - s.Index + s.Count - 1) / s.Count }
