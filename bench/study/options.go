package study

// Options says where and how a study runs. The zero Options uses the best backend
// and the whole machine, and writes no file.
type Options struct {
	// Backend is "auto", "cpu" or "cuda". Empty means "auto".
	Backend string
	// Workers caps the CPU threads; 0 means all.
	Workers int
	// Devices lists the GPUs to use; nil means all that are visible.
	Devices []int

	// Dir is the study's folder, which is made if need be. Replicates are stored
	// there as they finish, and those already there are not computed again.
	Dir string
	// Shard restricts the run to a share of the replicates. It needs Dir, and
	// leaves the merged files to [Merge].
	Shard Shard
	// TargetMCSE, if positive, ends the study at the first checkpoint where each
	// mean but Pivot's has a standard error of at most this share of it. The
	// checkpoints are 10, 20, 30, 40, 50, then a quarter more each time, and last
	// [Spec.Replicates]. It cannot be used with Shard.
	TargetMCSE float64
	// Dump saves the data of replicate 0 in Dir. It needs a study of one cell.
	Dump bool

	// Progress, if not nil, is called as the work starts and as replicates finish.
	// done counts those of earlier runs too. It should return at once.
	Progress func(done, total int)
	// Notify, if not nil, is given each one-line note or warning.
	// Calls to it and to Progress never overlap.
	Notify func(line string)
}
