mpimux_part(abi FOLDER ../src/abi USES mpimux_headers)
mpimux_part(dispatch FOLDER . SOURCES lengths.cpp table.cpp thunk_code.S thunks.cpp USES mpimux_abi)
