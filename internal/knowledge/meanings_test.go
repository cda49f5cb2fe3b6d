package knowledge

import "testing"

func TestEveryMeaningIsReachedByItsCode(t *testing.T) {
	for name, meaning := range meanings {
		codes := CodesNamed(name)
		if len(codes) == 0 {
			t.Errorf("%s is not in the table", name)
			continue
		}
		if first := (NamedCode{Name: codes[0].Kind.Name(codes[0].Code)}); first.Meaning() != meaning {
			t.Errorf("%s is printed as %s, which has another meaning", name, first.Name)
		}
	}
}
