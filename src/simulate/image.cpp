// Edits ELF files.
#include "simulate/image.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include "loader/failure.hpp"
#include "loader/identify.hpp"

namespace mpimux::simulate {
namespace {

using loader::Failure;
using loader::Library;

#ifdef __aarch64__
constexpr Elf64_Xword copy_relocation = R_AARCH64_COPY, computed_relocation = R_AARCH64_IRELATIVE;
#else
constexpr Elf64_Xword copy_relocation = R_X86_64_COPY, computed_relocation = R_X86_64_IRELATIVE;
#endif

// No system gives it a meaning, so the dynamic linker skips it.
constexpr Elf64_Sxword ignored_tag = DT_LOOS + 0x100;

Elf64_Addr page_start(Elf64_Addr address) { return address - address % getpagesize(); }
Elf64_Addr page_end(Elf64_Addr address) { return page_start(address + getpagesize() - 1); }

void require(bool holds, const std::string& path) {
  if (holds) return;
  throw Failure("cannot give each rank its copy of ", path, ": ", std::strerror(errno),
                errno == ENOMEM ? ". Use fewer ranks, or raise the system's vm.max_map_count." : ".");
}

loader::Elf open_elf(const std::string& path) try {
  return loader::Elf::open(path);
} catch (const Failure& failure) {
  throw Failure("cannot simulate ", path, ", which ", failure.what(),
                ". A script has to start mpimux, not the reverse.");
}

}  // namespace

Image::Image(std::string file)
    : path(std::move(file)),
      elf(open_elf(path)),
      is_part_of_mpimux(loader::is_part_of_mpimux(elf)),
      descriptor_(memfd_create("mpimux-image", MFD_CLOEXEC)) {
  const std::size_t size = std::filesystem::file_size(path);
  const int original = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  require(original >= 0 && sendfile(descriptor_, original, nullptr, size) == static_cast<ssize_t>(size),
          path);
  close(original);
  void* const bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  require(bytes != MAP_FAILED, path);
  bytes_ = {static_cast<char*>(bytes), size};
  if (header().e_type != ET_DYN || !elf.is_dynamic()) {
    throw Failure("cannot simulate ", path,
                  ": it is not a position-independent program with shared libraries, so ",
                  "ranks cannot each have a copy. Rebuild it with -fPIE -pie.");
  }
  if (std::ranges::any_of(dynamic(), [](const Elf64_Dyn& each) { return each.d_tag == DT_TEXTREL; }))
    throw Failure("cannot simulate ", path, ": its code has relocations. Rebuild it with -fPIC.");
  put_off_constructors();
  prepare_symbols();
  add_page_for_names();
}

std::span<Elf64_Phdr> Image::segments() const {
  return {reinterpret_cast<Elf64_Phdr*>(&bytes_[header().e_phoff]), header().e_phnum};
}

const Elf64_Phdr* Image::segment(Elf64_Word type) const {
  const auto all = elf.segments();
  const auto found = std::ranges::find(all, type, &Elf64_Phdr::p_type);
  return found == all.end() ? nullptr : &*found;
}

std::span<Elf64_Dyn> Image::dynamic() const {
  const Elf64_Phdr& place = *segment(PT_DYNAMIC);
  return {at<Elf64_Dyn>(place.p_vaddr), place.p_filesz / sizeof(Elf64_Dyn)};
}

Elf64_Xword Image::entry(Elf64_Sxword tag) const {
  const auto all = dynamic();
  const auto found = std::ranges::find(all, tag, &Elf64_Dyn::d_tag);
  return found == all.end() ? 0 : found->d_un.d_val;
}

Elf64_Off Image::offset_of(Elf64_Addr address) const {
  for (const Elf64_Phdr& each : elf.segments()) {
    if (each.p_type == PT_LOAD && address - each.p_vaddr < each.p_filesz)
      return address - each.p_vaddr + each.p_offset;
  }
  throw Failure(path, " is damaged.");
}

std::span<const Elf64_Rela> Image::relocations(Elf64_Sxword table, Elf64_Sxword size) const {
  if (entry(size) == 0) return {};
  return {at<Elf64_Rela>(entry(table)), entry(size) / sizeof(Elf64_Rela)};
}

void Image::put_off_constructors() {
  for (Elf64_Dyn& each : dynamic()) {
    for (const Elf64_Sxword tag : {DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ, DT_INIT, DT_INIT_ARRAY,
                                   DT_INIT_ARRAYSZ, DT_FINI, DT_FINI_ARRAY, DT_FINI_ARRAYSZ}) {
      if (each.d_tag == tag) put_off_[std::exchange(each.d_tag, ignored_tag)] = each.d_un.d_val;
    }
    // dlopen refuses a program.
    if (each.d_tag == DT_FLAGS_1) each.d_un.d_val &= ~Elf64_Xword{DF_1_PIE};
  }
}

void Image::prepare_symbols() {
  auto* const symbols = at<Elf64_Sym>(entry(DT_SYMTAB));
  for (Elf64_Sym& symbol : std::span(symbols, elf.symbol_count())) {
    // A process has one of each such variable, whatever the scope.
    if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE)
      symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
    runs_code_when_loaded_ |= ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
  }
  for (const auto table : {relocations(DT_RELA, DT_RELASZ), relocations(DT_JMPREL, DT_PLTRELSZ)}) {
    for (const Elf64_Rela& each : table)
      runs_code_when_loaded_ |= ELF64_R_TYPE(each.r_info) == computed_relocation;
  }
}

// It takes the place of the header that would protect relocated data, or else of a note.
void Image::add_page_for_names() {
  Elf64_Phdr* spare = nullptr;
  Elf64_Addr end = 0;
  for (Elf64_Phdr& each : segments()) {
    if (each.p_type == PT_LOAD)
      std::tie(spare, end) = std::pair(nullptr, page_end(each.p_vaddr + each.p_memsz));
    if (each.p_type == PT_GNU_RELRO || (each.p_type == PT_NOTE && spare == nullptr)) spare = &each;
  }
  if (spare == nullptr)
    throw Failure("cannot simulate ", path, ": it has no program header to spare. Link it with -z relro.");
  const Elf64_Xword page = getpagesize();
  *spare = names_ = {PT_LOAD, PF_R | PF_W, page_end(bytes_.size()), end, end, 4 * page, 4 * page, page};
}

void Image::write_copy(int descriptor, const std::map<std::string, std::string>& renamed) const {
  require(ftruncate(descriptor, static_cast<off_t>(names_.p_offset + names_.p_filesz)) == 0, path);
  for (const Elf64_Phdr& each : elf.segments()) {
    const auto holds = [&](Elf64_Sxword tag) {
      return entry(tag) != 0 && entry(tag) - each.p_vaddr < each.p_filesz;
    };
    const bool has_tables = std::ranges::any_of(
        std::array{DT_STRTAB, DT_SYMTAB, DT_GNU_HASH, DT_VERNEED, DT_RELA, DT_JMPREL}, holds);
    const bool is_needed =
        runs_code_when_loaded_ || has_tables || each.p_offset == 0 || (each.p_flags & PF_W) != 0;
    if (each.p_type != PT_LOAD || !is_needed) continue;
    require(pwrite(descriptor, &bytes_[each.p_offset], each.p_filesz, static_cast<off_t>(each.p_offset)) ==
                static_cast<ssize_t>(each.p_filesz),
            path);
  }
  rename_libraries(descriptor, renamed);
}

void Image::rename_libraries(int descriptor, const std::map<std::string, std::string>& renamed) const {
  std::string names;
  const auto rename = [&]<class Offset>(const Offset& field) {
    const auto found = renamed.find(at<char>(entry(DT_STRTAB) + field));
    if (found == renamed.end()) return;
    const auto offset = static_cast<Offset>(names_.p_vaddr + names.size() - entry(DT_STRTAB));
    names += found->second + '\0';
    require(
        pwrite(descriptor, &offset, sizeof offset, reinterpret_cast<const char*>(&field) - bytes_.data()) > 0,
        path);
  };
  for (const Elf64_Dyn& each : dynamic()) {
    if (each.d_tag == DT_NEEDED) rename(each.d_un.d_val);
  }
  Elf64_Addr versions = entry(DT_VERNEED);
  for (Elf64_Xword left = entry(DT_VERNEEDNUM); left > 0;
       --left, versions += at<Elf64_Verneed>(versions)->vn_next)
    rename(at<Elf64_Verneed>(versions)->vn_file);
  if (names.size() > names_.p_filesz)
    throw Failure("cannot simulate ", path, ": it needs too many libraries.");
  require(pwrite(descriptor, names.data(), names.size(), static_cast<off_t>(names_.p_offset)) ==
              std::ssize(names),
          path);
}

void Image::complete(const Library& copy) const {
  auto& object = const_cast<link_map&>(copy.object());
  for (const Elf64_Phdr& each : segments()) {
    if (each.p_type != PT_LOAD) continue;
    char* const start = reinterpret_cast<char*>(object.l_addr + page_start(each.p_vaddr));
    const std::size_t size = page_end(each.p_vaddr + each.p_filesz) - page_start(each.p_vaddr);
    if (size == 0) continue;
    if ((each.p_flags & PF_W) == 0) {
      // With equal rights, neighbours count as one mapping.
      require(mmap(start, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, descriptor_,
                   static_cast<off_t>(page_start(each.p_offset))) != MAP_FAILED,
              path);
      continue;
    }
    const std::vector<char> variables(start, start + (each.p_vaddr == names_.p_vaddr ? 0 : size));
    require(mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0) !=
                MAP_FAILED,
            path);
    std::ranges::copy(variables, start);
  }
  // From now on it looks like the original, to mpimux's own code and in call sites.
  const auto original = dynamic();
  for (std::size_t i = 0; i < original.size(); ++i) {
    if (original[i].d_tag == DT_NEEDED) object.l_ld[i] = original[i];
  }
  object.l_name = strdup(path.c_str());
}

std::vector<Image::CopiedVariable> Image::copied_variables() const {
  std::vector<CopiedVariable> variables;
  for (const Elf64_Rela& each : relocations(DT_RELA, DT_RELASZ).subspan(entry(DT_RELACOUNT))) {
    if (ELF64_R_TYPE(each.r_info) != copy_relocation) continue;
    const Elf64_Sym& symbol = at<Elf64_Sym>(entry(DT_SYMTAB))[ELF64_R_SYM(each.r_info)];
    variables.push_back({at<char>(entry(DT_STRTAB) + symbol.st_name), each.r_offset, symbol.st_size});
  }
  return variables;
}

std::span<Elf64_Addr> Image::functions(const Library& copy, Elf64_Sxword table, Elf64_Sxword size) const {
  if (!put_off_.contains(table) || !put_off_.contains(size)) return {};
  return {reinterpret_cast<Elf64_Addr*>(copy.object().l_addr + put_off_.at(table)),
          put_off_.at(size) / sizeof(Elf64_Addr)};
}

void Image::construct(const Library& copy, int argc, char** argv) const {
  const auto call = [&](Elf64_Addr address) {
    reinterpret_cast<void (*)(int, char**, char**)>(address)(argc, argv, environ);
  };
  std::ranges::for_each(functions(copy, DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ), call);
  if (put_off_.contains(DT_INIT)) call(copy.object().l_addr + put_off_.at(DT_INIT));
  std::ranges::for_each(functions(copy, DT_INIT_ARRAY, DT_INIT_ARRAYSZ), call);
}

void Image::destroy(const Library& copy) const {
  const auto call = [](Elf64_Addr address) { reinterpret_cast<void (*)()>(address)(); };
  const auto all = functions(copy, DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
  std::for_each(all.rbegin(), all.rend(), call);
  if (put_off_.contains(DT_FINI)) call(copy.object().l_addr + put_off_.at(DT_FINI));
}

}  // namespace mpimux::simulate
