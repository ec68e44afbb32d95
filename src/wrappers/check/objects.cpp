// Keeps a record for each handle.
#include "wrappers/check/objects.hpp"

#include "wrappers/check/call.hpp"

namespace mpimux::check {
namespace {

std::mutex mutex;
auto& objects = *new std::unordered_map<const void*, Object>;
std::size_t size_for_pruning = 4096;

Object* record_of(const void* handle) {
  const std::lock_guard lock(mutex);
  const auto found = objects.find(handle);
  return found == objects.end() ? nullptr : &found->second;
}

bool is_valid_constant(Call& call, const void* handle, const HandleSort& sort, const char* name) {
  const auto found =
      std::ranges::find(sort.constants, reinterpret_cast<std::intptr_t>(handle), &Constant::standard);
  // An info may be null, and may be anything where only a root's counts.
  if (&sort == &sort_of<MPI_Info> || (found != sort.constants.begin() && found != sort.constants.end()))
    return true;
  call.reject(Kind::handle, found == sort.constants.end() ? words(name, " is no ", sort.noun, ".")
                                                          : words(name, " is ", found->name, "."));
  return false;
}

}  // namespace

Object* find_object(const void* handle) {
  Object* object = is_predefined(handle) ? nullptr : record_of(handle);
  return object != nullptr && object->references > 0 ? object : nullptr;
}

Object& object_of(const void* handle) {
  const std::lock_guard lock(mutex);
  return objects[handle];
}

Checked check_handle(Call& call, const void* handle, const HandleSort& sort, const char* name) {
  if (is_predefined(handle)) return {is_valid_constant(call, handle, sort, name), nullptr};
  Object* object = record_of(handle);
  if (object == nullptr || (object->references > 0 && object->sort == &sort)) return {true, object};
  // A callback may get the handle of an object that lives on, though the program has freed it.
  if (call.is_nested() || (object->references == 0 && object->sort != &sort)) return {true, nullptr};
  if (object->references == 0) {
    call.reject(Kind::handle, words(name, " has been freed."), {object->freed_at, "freed it"});
  } else {
    call.reject(Kind::handle,
                words(name, " is no ", sort.noun, ", but the handle of this ", object->sort->noun, "."),
                {object->made_at, "made it"});
  }
  return {false, nullptr};
}

void note_made(const void* handle, const HandleSort& sort, const Site& site) {
  if (is_predefined(handle)) return;
  const std::lock_guard lock(mutex);
  if (objects.size() >= size_for_pruning) {
    std::erase_if(objects, [](const auto& each) { return each.second.references == 0; });
    size_for_pruning = std::max(size_for_pruning, 2 * objects.size());
  }
  Object& object = objects[handle];
  if (object.references == 0 || object.sort != &sort) object = {.sort = &sort, .made_at = &site};
  if (!object.is_borrowed) ++object.references;
}

// Another thread may have been given the same value since the MPI has freed it.
void note_freed(const void* handle, const HandleSort& sort, const Site& site) {
  const std::lock_guard lock(mutex);
  const auto found = objects.find(handle);
  if (found == objects.end() || found->second.sort != &sort || found->second.references == 0) return;
  if (--found->second.references == 0) found->second = {.sort = &sort, .freed_at = &site};
}

void borrowed(const void* handle) {
  if (Object* object = find_object(handle)) object->is_borrowed = true;
}

void forget_object(const void* handle) {
  const std::lock_guard lock(mutex);
  if (const auto found = objects.find(handle); found != objects.end() && found->second.references == 0)
    objects.erase(found);
}

void report_leaks() {
  std::vector<std::pair<const Site*, const HandleSort*>> leaks;
  {
    const std::lock_guard lock(mutex);
    for (const auto& [handle, object] : objects) {
      // These may outlive the world.
      const bool may_stay = object.sort == &sort_of<MPI_Info> || object.sort == &sort_of<MPI_Errhandler>;
      if (object.references > 0 && !object.is_borrowed && !may_stay)
        leaks.emplace_back(object.made_at, object.sort);
    }
  }
  std::ranges::sort(leaks, {}, [](const auto& each) { return each.first->number; });
  for (const auto& [site, sort] : leaks)
    complain(Kind::leak, *site, words("this ", sort->noun, " is never freed."));
}

}  // namespace mpimux::check
