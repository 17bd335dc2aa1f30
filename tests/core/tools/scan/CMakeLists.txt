facespace_test(scan facespace::scan facespace::synthetic facespace::train)
