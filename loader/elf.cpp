// Reads ELF objects.
#include "loader/elf.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "loader/failure.hpp"

namespace mpimux::loader {
namespace {

#if defined(__x86_64__)
constexpr int own_machine = EM_X86_64;
constexpr unsigned address_relocations[] = {R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_64};
#elif defined(__aarch64__)
constexpr int own_machine = EM_AARCH64;
constexpr unsigned address_relocations[] = {R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_ABS64};
#elif defined(__powerpc64__)
constexpr int own_machine = EM_PPC64;
constexpr unsigned address_relocations[] = {R_PPC64_JMP_SLOT, R_PPC64_GLOB_DAT, R_PPC64_ADDR64};
#elif defined(__riscv)
constexpr int own_machine = EM_RISCV;
constexpr unsigned address_relocations[] = {R_RISCV_JUMP_SLOT, R_RISCV_64};
#else
#error "Add this processor's ELF machine number and relocations here."
#endif

std::string machine_name(int machine) {
  switch (machine) {
    case EM_X86_64: return "x86-64";
    case EM_AARCH64: return "AArch64";
    case EM_PPC64: return "POWER";
    case EM_RISCV: return "RISC-V";
    default: return "ELF machine " + std::to_string(machine);
  }
}

[[noreturn]] void damaged() { throw Failure("is truncated or damaged"); }

}  // namespace

template <class Item>
std::span<const Item> Elf::in_file(Elf64_Off offset, std::size_t count) const {
  if (offset > file_.size() || count > (file_.size() - offset) / sizeof(Item) || offset % alignof(Item) != 0)
    damaged();
  return {reinterpret_cast<const Item*>(file_.data() + offset), count};
}

template <class Item>
std::span<const Item> Elf::at(Elf64_Addr address, std::size_t count) const {
  if (count == 0) return {};
  for (const auto& segment : segments_) {
    const Elf64_Addr offset = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || offset >= segment.p_filesz) continue;
    // patchelf leaves tables that run on into the next segment.
    Elf64_Xword size = segment.p_filesz;
    for (const auto& next : segments_) {
      if (next.p_type == PT_LOAD && next.p_vaddr == segment.p_vaddr + size &&
          next.p_offset == segment.p_offset + size)
        size += next.p_filesz;
    }
    if (size < offset || count > (size - offset) / sizeof(Item)) break;
    if (!file_.empty()) return in_file<Item>(segment.p_offset + offset, count);
    return {reinterpret_cast<const Item*>(base_ + address), count};
  }
  damaged();
}

Elf Elf::open(const std::string& path, Links links) {
  const int descriptor =
      ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | (links == Links::follow ? 0 : O_NOFOLLOW));
  if (descriptor < 0)
    throw Failure(errno == ENOENT || errno == ELOOP ? "does not exist"
                                                    : concat("cannot be read: ", std::strerror(errno)));
  struct stat status {};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const auto size = static_cast<std::size_t>(status.st_size);
  // Valgrind takes a readable mapping for the start of loading the library, and aborts when that really
  // comes.
  void* bytes = regular && size > 0 ? mmap(nullptr, size, PROT_NONE, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
  const int error = errno;
  close(descriptor);
  if (!regular) throw Failure("is not a regular file");
  if (size == 0) throw Failure("is empty");
  if (bytes == MAP_FAILED) throw Failure("cannot be read: ", std::strerror(error));
  std::shared_ptr<void> mapping(bytes, [size](void* start) { munmap(start, size); });
  if (mprotect(bytes, size, PROT_READ) != 0) throw Failure("cannot be read: ", std::strerror(errno));
  Elf elf = from_bytes({static_cast<const char*>(bytes), size});
  elf.mapping_ = std::move(mapping);
  return elf;
}

Elf Elf::from_bytes(std::span<const char> bytes) {
  if (bytes.size() < SELFMAG || std::memcmp(bytes.data(), ELFMAG, SELFMAG) != 0) {
    throw Failure("is not an ELF shared library");
  }
  Elf elf;
  elf.file_ = bytes;
  const auto& header = elf.in_file<Elf64_Ehdr>(0, 1)[0];
  const bool same_words = header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB;
  if (!same_words || header.e_machine != own_machine) {
    throw Failure("is built for another architecture (",
                  same_words ? machine_name(header.e_machine) : "32-bit or big-endian", ", not ",
                  machine_name(own_machine), ")");
  }
  elf.segments_ = elf.in_file<Elf64_Phdr>(header.e_phoff, header.e_phnum);
  // dlopen would map what is missing, and the process would die of SIGBUS on touching it.
  for (const auto& segment : elf.segments_) {
    if (segment.p_type == PT_LOAD) elf.in_file<char>(segment.p_offset, segment.p_filesz);
  }
  elf.in_file<char>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  elf.read_dynamic_section();
  return elf;
}

Elf Elf::loaded(const link_map& object) {
  Elf elf;
  elf.base_ = object.l_addr;
  std::pair search{&object, &elf};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* data) {
        auto [wanted, result] = *static_cast<decltype(search)*>(data);
        if (info->dlpi_addr != wanted->l_addr || info->dlpi_name != wanted->l_name) return 0;
        result->segments_ = {info->dlpi_phdr, info->dlpi_phnum};
        return 1;
      },
      &search);
  elf.read_dynamic_section();
  return elf;
}

void Elf::read_dynamic_section() {
  for (const auto& segment : segments_) {
    if (segment.p_type == PT_DYNAMIC)
      dynamic_ = at<Elf64_Dyn>(segment.p_vaddr, segment.p_filesz / sizeof(Elf64_Dyn));
  }
  const auto end =
      std::find_if(dynamic_.begin(), dynamic_.end(), [](auto& each) { return each.d_tag == DT_NULL; });
  dynamic_ = {dynamic_.begin(), end};
  strings_ = at<char>(pointer(DT_STRTAB), entry(DT_STRSZ));
  if (!strings_.empty() && strings_.back() != '\0') damaged();
}

Elf64_Xword Elf::entry(Elf64_Sxword tag) const {
  const auto found =
      std::find_if(dynamic_.begin(), dynamic_.end(), [&](auto& each) { return each.d_tag == tag; });
  return found == dynamic_.end() ? 0 : found->d_un.d_val;
}

// glibc adds the load address to these entries, unless the section is read-only.
Elf64_Addr Elf::pointer(Elf64_Sxword tag) const {
  const Elf64_Addr value = entry(tag);
  return value >= base_ ? value - base_ : value;
}

std::string_view Elf::string_at(Elf64_Xword offset) const {
  if (offset >= strings_.size()) damaged();
  return &strings_[offset];
}

bool Elf::is_library() const {
  return is_dynamic() && (entry(DT_FLAGS_1) & DF_1_PIE) == 0 && in_file<Elf64_Ehdr>(0, 1)[0].e_type == ET_DYN;
}

std::vector<std::string_view> Elf::strings(Elf64_Sxword tag) const {
  std::vector<std::string_view> found;
  for (const auto& each : dynamic_) {
    if (each.d_tag == tag) found.push_back(string_at(each.d_un.d_val));
  }
  return found;
}

// Only the hash tables tell how long the symbol table is.
std::size_t Elf::symbol_count() const {
  if (entry(DT_HASH) != 0) return at<Elf32_Word>(pointer(DT_HASH), 2)[1];
  if (entry(DT_GNU_HASH) == 0) return 0;
  const auto header = at<Elf32_Word>(pointer(DT_GNU_HASH), 4);
  const Elf64_Addr buckets_address =
      pointer(DT_GNU_HASH) + header.size_bytes() + header[2] * sizeof(Elf64_Xword);
  const auto buckets = at<Elf32_Word>(buckets_address, header[0]);
  const std::size_t first_hashed = header[1];
  std::size_t last = buckets.empty() ? 0 : *std::max_element(buckets.begin(), buckets.end());
  if (last < first_hashed) return first_hashed;
  const Elf64_Addr chains = buckets_address + buckets.size_bytes();
  while ((at<Elf32_Word>(chains + (last - first_hashed) * sizeof(Elf32_Word), 1)[0] & 1) == 0) ++last;
  return last + 1;
}

std::vector<Elf::Symbol> Elf::symbols() const {
  const auto table = at<Elf64_Sym>(pointer(DT_SYMTAB), symbol_count());
  std::vector<Symbol> found;
  found.reserve(table.size());
  for (const auto& symbol : table) found.push_back({string_at(symbol.st_name), &symbol});
  return found;
}

void Elf::for_each_import(const std::function<void(const Import&)>& visit) const {
  const auto ordinary = at<Elf64_Rela>(pointer(DT_RELA), entry(DT_RELASZ) / sizeof(Elf64_Rela));
  const auto lazy = at<Elf64_Rela>(pointer(DT_JMPREL), entry(DT_PLTRELSZ) / sizeof(Elf64_Rela));
  const Elf64_Addr symbol_table = pointer(DT_SYMTAB);
  // The relative relocations come first, and name no symbol.
  for (const auto table : {ordinary.subspan(std::min(entry(DT_RELACOUNT), ordinary.size())), lazy}) {
    for (const auto& relocation : table) {
      if (std::count(std::begin(address_relocations), std::end(address_relocations),
                     ELF64_R_TYPE(relocation.r_info)) == 0)
        continue;
      const auto& symbol =
          at<Elf64_Sym>(symbol_table + ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym), 1)[0];
      visit({{string_at(symbol.st_name), &symbol}, relocation.r_offset, relocation.r_addend});
    }
  }
}

std::span<const Elf64_Shdr> Elf::sections() const {
  const auto& header = in_file<Elf64_Ehdr>(0, 1)[0];
  return in_file<Elf64_Shdr>(header.e_shoff, header.e_shnum);
}

std::string_view Elf::bytes_of(const Elf64_Shdr& section) const {
  return {in_file<char>(section.sh_offset, section.sh_size).data(), section.sh_size};
}

std::string_view Elf::function_at(Elf64_Addr address) const {
  const auto all = sections();
  for (const auto& section : all) {
    if ((section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) || section.sh_link >= all.size())
      continue;
    const std::string_view names = bytes_of(all[section.sh_link]);
    for (const auto& symbol : in_file<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym))) {
      const bool holds =
          ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && address - symbol.st_value < symbol.st_size;
      if (holds && symbol.st_name < names.size())
        return names.substr(symbol.st_name, names.find('\0', symbol.st_name) - symbol.st_name);
    }
  }
  return {};
}

bool Elf::contains_text(std::string_view text) const {
  const auto all = sections();
  const std::size_t names_section = in_file<Elf64_Ehdr>(0, 1)[0].e_shstrndx;
  if (names_section >= all.size()) return false;
  const std::string_view names = bytes_of(all[names_section]);
  return std::any_of(all.begin(), all.end(), [&](const Elf64_Shdr& section) {
    if (section.sh_name >= names.size() || !names.substr(section.sh_name).starts_with(".rodata"))
      return false;
    const std::string_view data = bytes_of(section);
    return memmem(data.data(), data.size(), text.data(), text.size()) != nullptr;
  });
}

}  // namespace mpimux::loader
