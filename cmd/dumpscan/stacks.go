package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/dumpscan/dumpscan"
	"github.com/dumpscan/dumpscan/internal/report"
	"github.com/dumpscan/dumpscan/internal/view"
	"github.com/dumpscan/dumpscan/internal/words"
)

type stacksFlags struct {
	viewFlags
	filter       view.StackFilter
	target, stop int
	all          bool
}

func newStacksCommand() *cobra.Command {
	f := &stacksFlags{}
	cmd := &cobra.Command{
		Use:   "stacks [FILE]",
		Short: "Group threads by stack and role, the faulting and blocked ones first",
		Example: `  dumpscan stacks session.log
  dumpscan stacks --process outlook.exe --module "acme*" session.log
  dumpscan stacks --function MessageBox --all session.log`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.show(cmd, []string{pathArgument(args)}, dumpscan.Options{}, f.print)
		},
	}
	f.register(cmd)
	cmd.Flags().StringSliceVar(&f.filter.Processes, "process", nil, "only the threads of the processes with these `names` or hexadecimal ids")
	cmd.Flags().StringSliceVar(&f.filter.Modules, "module", nil, "only the stacks that pass through the modules with these `names`, where * is any text")
	cmd.Flags().StringArrayVar(&f.filter.Functions, "function", nil, "only the stacks with a function that contains this `text` (repeatable)")
	cmd.Flags().IntVar(&f.target, "target", 0, "only the dump or session with this `number`, in a log of several")
	cmd.Flags().IntVar(&f.stop, "stop", 0, "the `number` of the stop, in a live session (default: the most telling)")
	cmd.Flags().BoolVar(&f.all, "all", false, "show every group, thread and frame, however many lines that takes")
	return cmd
}

func (f *stacksFlags) print(w io.Writer, reports []*dumpscan.Report) error {
	r := reports[0]
	only, err := pickTarget(r, f.target, 0)
	if err != nil {
		return err
	}
	var targets []view.Stacks
	for i, target := range r.Targets {
		if only != 0 && only != i+1 {
			continue
		}
		if f.stop < 0 || f.stop > target.Stops {
			return fmt.Errorf("there is no stop %d: target %d has %s", f.stop, i+1, words.Count(target.Stops, "stop"))
		}
		targets = append(targets, view.GroupStacks(r, i+1, f.stop, f.filter))
	}
	if f.json() {
		return report.ViewJSON(w, r.Path, targets)
	}
	return report.Stacks(w, r, targets, !f.filter.Empty(), f.options(f.all))
}
