// Files: modes, views and seeking.
#include "support.hpp"

TEST_CASE("modes, views, seeking and collective I/O") {
  const std::string name = shared_file_name();
  const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN;
  MPI_File file = MPI_FILE_NULL;
  OK(MPI_File_open(MPI_COMM_WORLD, name.c_str(), mode, MPI_INFO_NULL, &file));
  CHECK(MPI_File_f2c(MPI_File_c2f(file)) == file);
  int reported = 0;
  OK(MPI_File_get_amode(file, &reported));
  CHECK(reported == mode);
  OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
  const int written = 50 + rank_in();
  MPI_Status status;
  OK(MPI_File_write_at_all(file, rank_in(), &written, 1, MPI_INT, &status));
  CHECK(count_of(status) == 1);
  OK(MPI_File_sync(file));
  OK(MPI_Barrier(MPI_COMM_WORLD));
  OK(MPI_File_sync(file));

  int read = 0;
  MPI_Offset position = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  OK(MPI_File_seek(file, -1, MPI_SEEK_END));
  OK(MPI_File_iread(file, &read, 1, MPI_INT, &request));
  OK(MPI_Wait(&request, &status));
  CHECK(read == 49 + size_of());
  OK(MPI_File_seek(file, 1, MPI_SEEK_SET));
  OK(MPI_File_seek(file, -1, MPI_SEEK_CUR));
  OK(MPI_File_get_position(file, &position));
  CHECK(position == 0);

  MPI_Datatype element = MPI_DATATYPE_NULL;
  MPI_Datatype pattern = MPI_DATATYPE_NULL;
  std::array<char, MPI_MAX_DATAREP_STRING> representation{};
  OK(MPI_File_get_view(file, &position, &element, &pattern, representation.data()));
  CHECK(element == MPI_INT);
  OK(MPI_File_close(&file));
  CHECK(file == MPI_FILE_NULL);
  OK(MPI_Barrier(MPI_COMM_WORLD));
  FAILS_WITH(MPI_ERR_NO_SUCH_FILE,
             MPI_File_open(MPI_COMM_SELF, name.c_str(), MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
  FAILS_WITH(MPI_ERR_AMODE, MPI_File_open(MPI_COMM_SELF, name.c_str(), MPI_MODE_RDONLY | MPI_MODE_CREATE,
                                          MPI_INFO_NULL, &file));
}

TEST_CASE("MPI_DISPLACEMENT_CURRENT") {
  MPI_File file = MPI_FILE_NULL;
  const int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL | MPI_MODE_DELETE_ON_CLOSE;
  OK(MPI_File_open(MPI_COMM_WORLD, shared_file_name().c_str(), mode, MPI_INFO_NULL, &file));
  OK(MPI_File_write_ordered(file, "abc", 3, MPI_CHAR, MPI_STATUS_IGNORE));
  OK(MPI_Barrier(MPI_COMM_WORLD));
  OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
  MPI_Offset displacement = -1;
  MPI_Datatype element = MPI_DATATYPE_NULL;
  MPI_Datatype pattern = MPI_DATATYPE_NULL;
  std::array<char, MPI_MAX_DATAREP_STRING> representation{};
  OK(MPI_File_get_view(file, &displacement, &element, &pattern, representation.data()));
  CHECK(displacement == 3 * size_of());
  OK(MPI_File_close(&file));
}
