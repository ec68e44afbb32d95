// Asks the CPython in this process, from 3.9 on, through functions that it has in every version.
#include "wrappers/python.hpp"

#include <dlfcn.h>

#include <set>
#include <unordered_map>

namespace mpimux::record {
namespace {

using Object = void*;

struct Python {
  bool is_whole = true;

  template <class Function>
  Function* find(const char* name) {
    auto* found = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
    is_whole &= found != nullptr;
    return found;
  }

#define MPIMUX_FIND(name, ...) std::add_pointer_t<__VA_ARGS__> name = find<__VA_ARGS__>(#name)
  MPIMUX_FIND(Py_IsInitialized, int());
  MPIMUX_FIND(Py_DecRef, void(Object));
  MPIMUX_FIND(PyGILState_Check, int());
  MPIMUX_FIND(PyGILState_Ensure, int());
  MPIMUX_FIND(PyGILState_Release, void(int));
  MPIMUX_FIND(PyGILState_GetThisThreadState, Object());
  MPIMUX_FIND(PyInterpreterState_Main, Object());
  MPIMUX_FIND(PyInterpreterState_ThreadHead, Object(Object));
  MPIMUX_FIND(PyThreadState_Next, Object(Object));
  MPIMUX_FIND(PyThreadState_GetFrame, Object(Object));
  MPIMUX_FIND(PyFrame_GetBack, Object(Object));
  MPIMUX_FIND(PyFrame_GetCode, Object(Object));
  MPIMUX_FIND(PyFrame_GetLineNumber, int(Object));
  MPIMUX_FIND(PyObject_GetAttrString, Object(Object, const char*));
  MPIMUX_FIND(PyUnicode_AsUTF8, const char*(Object));
  MPIMUX_FIND(PyErr_Fetch, void(Object*, Object*, Object*));
  MPIMUX_FIND(PyErr_Restore, void(Object, Object, Object));
#undef MPIMUX_FIND

  // The interpreter's lock guards these two.
  std::set<std::string> files;
  std::unordered_map<Object, const std::string*> file_of_code;

  // mpi4py has let go of the lock. To wait for it could deadlock with a thread that holds it and waits for
  // this call.
  [[nodiscard]] bool can_be_asked(Object thread) const {
    return PyGILState_Check() != 0 || (PyInterpreterState_ThreadHead(PyInterpreterState_Main()) == thread &&
                                       PyThreadState_Next(thread) == nullptr);
  }

  // Null for mpi4py's own modules and for the machinery of `import`.
  const std::string* name_file(Object code) {
    Object exception[3] = {};
    PyErr_Fetch(&exception[0], &exception[1], &exception[2]);
    Object name = PyObject_GetAttrString(code, "co_filename");
    const char* letters = name == nullptr ? nullptr : PyUnicode_AsUTF8(name);
    const std::string file = letters == nullptr ? "?" : letters;
    Py_DecRef(name);
    PyErr_Restore(exception[0], exception[1], exception[2]);
    const bool is_scripts = !file.starts_with("<frozen ") && file.find("/mpi4py/") == std::string::npos;
    return is_scripts ? &*files.insert(file).first : nullptr;
  }

  const std::string* file_of(Object frame) {
    // A program that compiles code in a loop would otherwise have all of it kept alive.
    constexpr std::size_t most_kept = 10000;
    Object code = PyFrame_GetCode(frame);
    const auto known = file_of_code.find(code);
    const std::string* file = known != file_of_code.end() ? known->second : name_file(code);
    // The reference keeps its address from being used again.
    if (known == file_of_code.end() && file_of_code.size() < most_kept) return file_of_code[code] = file;
    Py_DecRef(code);
    return file;
  }
};

}  // namespace

std::optional<ScriptLine> current_script_line() {
  static Python& python = *new Python;
  if (!python.is_whole || python.Py_IsInitialized() == 0) return std::nullopt;
  Object thread = python.PyGILState_GetThisThreadState();
  if (thread == nullptr || !python.can_be_asked(thread)) return std::nullopt;
  const int before = python.PyGILState_Ensure();
  std::optional<ScriptLine> line;
  for (Object frame = python.PyThreadState_GetFrame(thread); frame != nullptr;) {
    if (const std::string* file = python.file_of(frame)) line = {file, python.PyFrame_GetLineNumber(frame)};
    Object caller = line ? nullptr : python.PyFrame_GetBack(frame);
    python.Py_DecRef(frame);
    frame = caller;
  }
  python.PyGILState_Release(before);
  return line;
}

}  // namespace mpimux::record
