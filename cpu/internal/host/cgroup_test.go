package host

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupFree(t *testing.T) {
	const self, v1, v2 = "proc/self/cgroup", "sys/fs/cgroup/memory/", "sys/fs/cgroup/"
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no control groups": {nil, math.MaxInt64},
		"v2 without a limit": {map[string]string{
			self: "0::/job\n", v2 + "job/memory.max": "max\n", v2 + "job/memory.current": "5\n",
		}, math.MaxInt64},
		"v2 with page cache": {map[string]string{
			self: "0::/job\n", v2 + "job/memory.max": "1000\n", v2 + "job/memory.current": "900\n",
			v2 + "job/memory.stat": "anon 500\nfile 400\nshmem 100\ninactive_file 200\nactive_file 100\n",
		}, 400},
		"v2 limited by an ancestor": {map[string]string{
			self: "0::/job/step/task\n", v2 + "job/step/task/memory.max": "5000\n",
			v2 + "job/memory.max": "1000\n", v2 + "job/memory.current": "300\n",
		}, 700},
		"v2 past its limit": {map[string]string{
			self: "0::/\n", v2 + "memory.max": "1000\n", v2 + "memory.current": "1100\n",
		}, 0},
		"v1 without a limit": {map[string]string{
			self: "4:memory:/\n", v1 + "memory.limit_in_bytes": "9223372036854771712\n",
		}, math.MaxInt64},
		"v1 in a container": {map[string]string{
			self: "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n", v1 + "other/memory.limit_in_bytes": "1\n",
			v1 + "memory.limit_in_bytes": "1000\n", v1 + "memory.usage_in_bytes": "600\n",
			v1 + "memory.stat": "inactive_file 1\ntotal_inactive_file 50\ntotal_active_file 25\n",
		}, 475},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupFree(root); got != c.want {
			t.Errorf("%s: %d bytes are free, want %d", name, got, c.want)
		}
	}
}
