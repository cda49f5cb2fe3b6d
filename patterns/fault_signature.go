package patterns

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dumpscan/dumpscan/internal/knowledge"
	"github.com/dumpscan/dumpscan/model"
)

// faultSignature is the kind of crash and its frames. Without frames, it is whatever
// else the log shows that sets this bug apart.
func (p *Pass) faultSignature(f *fault, v verdict, s *suspect) string {
	switch {
	case s.signature != "" || f.forced != "":
		return joinWords(": ", v.kind, s.signature)
	case f.bugcheck != nil:
		return joinWords(": ", cmp.Or(v.kind, f.bugcheckKind()), cmp.Or(v.lastResort, p.bugcheckDetail(f)))
	}
	if v.kind == "" && f.code != 0 {
		v.kind = f.code.String()
	} else if v.kind == "" && f.verifier != nil {
		v.kind = "stop " + f.verifier.Code.String()
	}
	process, _ := p.analysisOf(f).Field("PROCESS_NAME")
	return cmp.Or(joinWords(": ", joinWords(" ", v.kind, v.lastResort), imageKey(cmp.Or(process.Value, programOf(p.Target)))), "no frame")
}

// stableBucket drops what differs between two dumps of one bug: the architecture, offset
// and driver's date that older debuggers add, and the part of an address in that of 0xEF.
func stableBucket(bucket string) string {
	bucket, _, _ = strings.Cut(strings.TrimPrefix(bucket, "X64_"), "+")
	bucket, _, _ = strings.Cut(bucket, "_DATE_")
	return strings.Join(slices.DeleteFunc(strings.Split(bucket, "_"), func(part string) bool {
		value, err := strconv.ParseUint(part, 16, 64)
		return err == nil && len(part) >= 6 && (value>>32 != 0 || knowledge.StatusName(model.Code(value)) == "")
	}), "_")
}

// bugcheckDetail describes what the arguments point to, or else gives !analyze's bucket.
func (p *Pass) bugcheckDetail(f *fault) string {
	if t := f.argumentThread(); t != nil && t.Doing() != nil && !p.frames.Has(t.Doing().Stack, bugchecking) {
		if frames := p.frames.Signature(t.Doing().Stack, 0); frames != "" {
			return frames
		}
	}
	if address, _ := f.arg(knowledge.ArgIRP); address.Value != 0 {
		irps := f.stop.Waits.IRPs
		if i := slices.IndexFunc(irps, func(irp *model.IRP) bool { return irp.Address == model.Address(address.Value) }); i >= 0 && irps[i].Current.Driver != "" {
			return requestSignature(irps[i])
		}
	}
	if bucket, ok := p.analysisOf(f).Field("FAILURE_BUCKET_ID", "Failure.Bucket"); ok && !strings.Contains(bucket.Value, "WRONG_SYMBOLS") {
		return stableBucket(bucket.Value)
	}
	if status, _ := f.arg(knowledge.ArgStatus); status.Value != 0 {
		return model.Code(status.Value).String()
	}
	if f.code != 0 {
		return f.code.String()
	}
	return ""
}
