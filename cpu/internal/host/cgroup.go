package host

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// hierarchy names the files of one version of the memory controller.
type hierarchy struct {
	mount, limit, usage string
	// cache lists the entries of memory.stat that the kernel can reclaim.
	cache [2]string
}

var (
	cgroup1 = hierarchy{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", [2]string{"total_inactive_file", "total_active_file"}}
	cgroup2 = hierarchy{"sys/fs/cgroup", "memory.max", "memory.current", [2]string{"inactive_file", "active_file"}}
)

// cgroupFree is the least room left in this process's control group and its
// ancestors: Slurm and Kubernetes set the limit above the process's own group.
// A container sees its group at the mount point, which is the last ancestor.
func cgroupFree(root fs.FS) int64 {
	free := int64(math.MaxInt64)
	for line := range strings.Lines(read(root, "proc/self/cgroup")) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		h := cgroup2
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			h = cgroup1
		} else if controllers != "" {
			continue
		}
		for group = path.Join("/", group); ; group = path.Dir(group) {
			free = min(free, h.room(root, path.Join(h.mount, group)))
			if group == "/" {
				break
			}
		}
	}
	return free
}

// room is the bytes left in one group, or the largest integer if it has no limit.
func (h hierarchy) room(root fs.FS, dir string) int64 {
	limit, err := strconv.ParseInt(read(root, path.Join(dir, h.limit)), 10, 64)
	if err != nil || limit > math.MaxInt64/2 {
		return math.MaxInt64
	}
	used, _ := strconv.ParseInt(read(root, path.Join(dir, h.usage)), 10, 64)
	for line := range strings.Lines(read(root, path.Join(dir, "memory.stat"))) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); slices.Contains(h.cache[:], name) {
			cached, _ := strconv.ParseInt(value, 10, 64)
			used -= cached
		}
	}
	return max(limit-max(used, 0), 0)
}

// read is the trimmed text of a file, and empty if there is none.
func read(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(text))
}
